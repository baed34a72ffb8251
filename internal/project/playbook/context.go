package playbook

import (
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

// Keyword is a setting that a task takes from the nearest block, role or play that has it.
type Keyword uint8

// The inherited keywords.
const (
	AnyErrorsFatal Keyword = iota
	Become
	BecomeExe
	BecomeFlags
	BecomeMethod
	BecomeUser
	CheckMode
	Connection
	Debugger
	DelegateFacts
	DelegateTo
	Diff
	IgnoreErrors
	IgnoreUnreachable
	NoLog
	Notify
	Port
	RemoteUser
	RunOnce
	Throttle
	Timeout
	keywordCount
)

var keywordNames = [keywordCount]string{
	"any_errors_fatal", "become", "become_exe", "become_flags", "become_method", "become_user", "check_mode",
	"connection", "debugger", "delegate_facts", "delegate_to", "diff", "ignore_errors", "ignore_unreachable",
	"no_log", "notify", "port", "remote_user", "run_once", "throttle", "timeout",
}

func (k Keyword) String() string { return keywordNames[k] }

// Keywords yields every inherited keyword.
func Keywords(yield func(Keyword) bool) {
	for k := range keywordCount {
		if !yield(k) {
			return
		}
	}
}

// Setting is a keyword's raw value. Outer is the one it overrides, which applies when this one renders to omit.
type Setting struct {
	Value value.Value
	Pos   diag.Pos
	Outer *Setting
}

// Layer is one place that defines variables.
type Layer struct {
	Label string
	Vars  *value.Dict
}

// Context is all that a task inherits, with its own keywords laid on top. Its lists are outermost first.
type Context struct {
	settings [keywordCount]*Setting

	When           []value.Value
	Tags           []value.Value
	Environment    []value.Value
	ModuleDefaults []ModuleDefault
	Collections    []string

	// Vars are those of blocks, imports and the task. Params are those of dynamic includes, which outrank set_fact.
	Vars, Params []Layer

	Role *Role
	// InHandlers is set for a handler and for what it includes.
	InHandlers bool
	// inHandlerBlock is set inside a block of the file of handlers that is being read, where no other block may stand.
	inHandlerBlock bool

	includedBy *inclusion
	// loops are those of the dynamic includes.
	loops      []includeLoop
	underNoLog bool
}

type includeLoop struct {
	*Loop
	vars *value.Dict
}

// LoopThatSets returns the loop of the innermost include that has set a variable, or nil.
func (c *Context) LoopThatSets(name string) *Loop {
	for _, loop := range slices.Backward(c.loops) {
		if loop.vars.Has(name) {
			return loop.Loop
		}
	}
	return nil
}

// Way returns the places of the imports and includes that have led here, innermost first, and the variables that
// those and the blocks on the way have given.
func (c *Context) Way() (sites []diag.Pos, given []*value.Dict) {
	for link := c.includedBy; link != nil; link = link.outer {
		sites = append(sites, link.site)
	}
	for _, layer := range slices.Concat(c.Vars, c.Params) {
		given = append(given, layer.Vars)
	}
	for _, loop := range c.loops {
		given = append(given, loop.vars)
	}
	return sites, given
}

// Setting returns a keyword's innermost value, or nil.
func (c *Context) Setting(k Keyword) *Setting { return c.settings[k] }

// Says reports whether a keyword is true as it is written. A template counts as true, since Ansible does not render
// any_errors_fatal and ignore_errors where it decides whether hosts fail together.
func (c *Context) Says(k Keyword, fallback bool) bool {
	if setting := c.settings[k]; setting != nil {
		return value.Truthy(setting.Value)
	}
	return fallback
}

func (c *Context) set(k Keyword, v value.Value, pos diag.Pos) {
	c.settings[k] = &Setting{Value: v, Pos: pos, Outer: c.settings[k]}
	c.underNoLog = c.underNoLog || k == NoLog && MayBeNoLog(v)
}

// extended appends to a list that other contexts share.
func extended[T any](shared []T, more ...T) []T { return append(slices.Clip(shared), more...) }

func withLayer(layers []Layer, label string, vars *value.Dict) []Layer {
	if vars.Len() == 0 {
		return layers
	}
	return extended(layers, Layer{label, vars})
}

// listOf reads a keyword that takes one value or a list of them.
func listOf(v value.Value) []value.Value {
	if list, ok := v.(*value.List); ok {
		return list.Items()
	}
	if value.IsNone(v) {
		return nil
	}
	return []value.Value{v}
}

// inherit lays one keyword on the context, and reports whether name is one that contexts hold.
func (b *builder) inherit(c *Context, kind, name string, v value.Value, pos diag.Pos) (bool, error) {
	var err error
	switch name {
	case "when":
		c.When = extended(c.When, listOf(v)...)
	case "environment":
		c.Environment = extended(c.Environment, listOf(v)...)
	case "tags":
		err = b.inheritTags(c, v, pos)
	case "collections":
		err = b.inheritCollections(c, v, pos)
	case "module_defaults":
		err = b.inheritModuleDefaults(c, v, pos)
	case "vars":
		var vars *value.Dict
		vars, err = b.variables(kind, v, pos)
		c.Vars = withLayer(c.Vars, strings.ToLower(kind)+" vars", vars)
	default:
		k := slices.Index(keywordNames[:], name)
		if k < 0 {
			return b.inheritRemoved(c, name, v, pos)
		}
		if c.set(Keyword(k), v, pos); Keyword(k) == Debugger {
			err = checkDebugger(v, pos)
		}
	}
	return true, err
}

func checkDebugger(v value.Value, pos diag.Pos) error {
	valid := []string{"always", "never", "on_failed", "on_skipped", "on_unreachable"}
	if text, ok := value.AsString(v); ok && text != "" && !jinja.IsTemplate(text) && !slices.Contains(valid, text) {
		return diag.Errorf(pos, "'%s' is not a valid value for debugger. Must be one of %s", text, strings.Join(valid, ", "))
	}
	return nil
}

func (b *builder) inheritTags(c *Context, v value.Value, pos diag.Pos) error {
	tags := listOf(v)
	switch v := v.(type) {
	case *value.List:
	case value.Str:
		tags = nil
		for tag := range strings.SplitSeq(v.S, ",") {
			tags = append(tags, v.Part(strings.TrimSpace(tag)))
		}
		if strings.Contains(v.S, "{{") {
			tags = []value.Value{v}
		}
	default:
		return diag.Errorf(pos, "tags must be specified as a list")
	}
	for _, tag := range tags {
		if name := value.Text(tag); name == "all" || name == "tagged" || name == "untagged" {
			b.Warn.Warnf(pos, "Found reserved tagnames in tags: ['%s'], we do not recommend doing this as it might give unexpected results", name)
		}
	}
	c.Tags = extended(c.Tags, tags...)
	return nil
}

func (b *builder) inheritCollections(c *Context, v value.Value, pos diag.Pos) error {
	var names []string
	if b.play.collection != "" && c.Role == nil {
		names = append(names, b.play.collection)
	}
	for _, item := range listOf(v) {
		name, ok := value.AsString(item)
		if !ok {
			return diag.Errorf(pos, "the field 'collections' should be a list of strings, but it holds a %s", item.TypeName())
		}
		if strings.Contains(name, "{{") {
			b.Warn.Warnf(pos, `"collections" is not templatable, but we found: %s, it will not be templated and will be used "as is".`, name)
		}
		names = append(names, name)
	}
	c.Collections = searchList(names, "ansible.legacy")
	return nil
}

// searchList ends a list of collections with the place where short names are otherwise found.
func searchList(names []string, last string) []string {
	if len(names) == 0 || slices.Contains(names, "ansible.builtin") || slices.Contains(names, "ansible.legacy") {
		return names
	}
	return append(names, last)
}

// variables reads a `vars` keyword.
func (b *builder) variables(kind string, v value.Value, pos diag.Pos) (*value.Dict, error) {
	vars, ok := v.(*value.Dict)
	if list, isList := v.(*value.List); isList && b.Profile.RemovedKeywords {
		vars, ok = value.NewDict(), true
		for _, item := range list.Items() {
			part, isDict := item.(*value.Dict)
			vars, ok = vars.Update(part), ok && isDict
		}
	}
	if !ok && !value.IsNone(v) {
		return nil, diag.Errorf(pos, "Vars in a %s must be specified as a dictionary.", kind)
	}
	for _, key := range vars.Keys() {
		if err := CheckVariableName(key); err != nil {
			return nil, diag.At(pos, err)
		}
	}
	WarnIfReserved(b.Warn, b.Profile, vars)
	return vars, nil
}
