package playbook

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/datafile"
	"muster/internal/py/pypath"
)

// inclusion is a link in the chain of files that led to a task.
type inclusion struct {
	path string
	// site is where the file was asked for.
	site   diag.Pos
	static bool
	depth  int
	outer  *inclusion
}

// NotFoundError says that an included file or role does not exist. Unlike a syntax error,
// it fails only the hosts that reached the include.
type NotFoundError struct{ error }

func (e NotFoundError) Unwrap() error { return e.error }

// expand replaces an import with its steps, and checks the other tasks of the language.
func (b *builder) expand(t *Task, fields *value.Dict, parent *Context) ([]Step, error) {
	if !isLanguage(t.Action.S) {
		return []Step{t}, nil
	}
	name := fqcn.Short(t.Action.S)
	if name == "meta" {
		t.Kind = MetaTask
		return []Step{t}, checkMeta(t)
	}
	if name == "include" {
		return b.legacyInclude(t, fields)
	}
	if err := checkIncludeArgs(t, name); err != nil {
		return nil, err
	}
	switch name {
	case "import_tasks":
		return b.importTasks(t)
	case "import_role":
		return b.importRole(t)
	case "include_role":
		t.Kind = IncludeRole
	default:
		t.Kind = IncludeTasks
	}
	passedOn := *parent
	passedOn.Vars, passedOn.Collections, passedOn.underNoLog = t.Vars, t.Collections, t.underNoLog
	if t.markDynamic(&passedOn); t.Kind == IncludeRole {
		t.Params = t.raiseRoleParams(t.Params)
	}
	return []Step{t}, b.checkDynamicKeywords(t, fields)
}

// markDynamic records what the included tasks will inherit, and raises the include's own variables to parameters.
func (t *Task) markDynamic(passedOn *Context) {
	t.Params = withLayer(t.Params, "include parameters", t.ownVars)
	passedOn.Params, t.passedOn = t.Params, passedOn
}

// raiseRoleParams puts the parameters of a role above those of the includes through which it takes in another role.
func (t *Task) raiseRoleParams(params []Layer) []Layer {
	if t.Role == nil {
		return params
	}
	return withLayer(params, "parameters of role "+t.Role.FullName(), t.Role.use.params)
}

func checkMeta(t *Task) error {
	switch {
	case t.Meta() == "end_role" && t.InHandlers:
		return diag.Errorf(t.Pos, "Cannot execute 'end_role' from a handler")
	case t.Meta() == "end_role" && t.Role == nil:
		return diag.Errorf(t.Pos, "Cannot execute 'end_role' from outside of a role")
	}
	return nil
}

func checkIncludeArgs(t *Task, name string) error {
	isRole, dynamic := name == "include_role" || name == "import_role", name == "include_role" || name == "include_tasks"
	valid := []string{"file", rawParams}
	if isRole {
		valid = []string{"name", "role", "tasks_from", "vars_from", "defaults_from", "handlers_from", "public", "allow_duplicates", "rolespec_validate", "rescuable"}
	}
	for option, v := range t.Args.Fields() {
		if _, isDict := v.(*value.Dict); option == "apply" && dynamic && !isDict {
			return diag.Errorf(t.Args.KeyPos(option), "Expected a dict for apply but got <class '%s'> instead", v.TypeName())
		}
		if _, isText := v.(value.Str); isRole && strings.HasSuffix(option, "_from") && !isText {
			return diag.Errorf(t.Args.KeyPos(option), "Expected a string for %s but got <class '%s'> instead", option, v.TypeName())
		}
		if !slices.Contains(valid, option) && (option != "apply" || !dynamic) || option == "rescuable" && !dynamic && value.Truthy(v) {
			return &diag.Error{Pos: t.Args.KeyPos(option), Err: fmt.Errorf("Invalid options for %s: %s", t.Action.S, option), Help: diag.DidYouMean(option, valid)}
		}
	}
	switch {
	case isRole && t.InHandlers:
		return diag.Errorf(t.Pos, "Using '%s' as a handler is not supported.", t.Action.S)
	case isRole && roleArgument(t.Args).S == "":
		return diag.Errorf(t.Pos, "'name' is a required field for %s.", t.Action.S)
	case !isRole && fileArgument(t.Args).S == "":
		return diag.Errorf(t.Pos, "No file specified for %s", t.Action.S)
	case !dynamic && t.Loop != nil:
		return diag.Errorf(t.Pos, "You cannot use loops on '%s' statements. You should use 'include%s' instead.", name, name[len("import"):])
	}
	return nil
}

func (b *builder) checkDynamicKeywords(t *Task, fields *value.Dict) error {
	kind := "TaskInclude"
	if t.Kind == IncludeRole {
		kind = "IncludeRole"
	}
	for _, name := range fields.Names() {
		if name == t.Action.S || slices.Contains(dynamicIncludeKeywords[:], name) || t.Loop != nil && name == "with_"+t.Loop.With {
			continue
		}
		if err := b.invalidTaskAttribute(kind, name, fields.KeyPos(name)); err != nil {
			return diag.Errorf(t.Pos, "%w", err).WithHelp("To pass '%s' to the included tasks, put it under `apply`.", name)
		}
	}
	return nil
}

func firstText(args *value.Dict, names ...string) value.Str {
	for _, name := range names {
		if v, _ := args.Get(name); value.Truthy(v) {
			return textOf(v)
		}
	}
	return value.Str{}
}

func fileArgument(args *value.Dict) value.Str { return firstText(args, rawParams, "file") }
func roleArgument(args *value.Dict) value.Str { return firstText(args, "name", "role") }

// legacyInclude loads `include:`, which is static wherever it can be and always passes its keywords on.
func (b *builder) legacyInclude(t *Task, fields *value.Dict) ([]Step, error) {
	if err := b.removed(b.Profile.RemovedKeywords, t.Args.Pos, "The 'include' action", "include_tasks or import_tasks"); err != nil {
		return nil, err
	}
	file := fileArgument(t.Args)
	inline := t.Args.Copy()
	inline.Delete(rawParams)
	inline.Delete("file")
	if tags, ok := inline.Delete("tags"); ok {
		if err := b.inheritTags(&t.Context, tags, t.Pos); err != nil {
			return nil, err
		}
	}
	t.Args = value.NewDict().Set(rawParams, file)
	t.Params = withLayer(t.Params, "include parameters", inline)
	passedOn := t.Context
	t.markDynamic(&passedOn)
	static, _ := fields.Get("static")
	wanted, chosen := value.ParseBool(static)
	if t.Loop == nil && (wanted || !chosen) {
		name, err := b.render(t, file)
		if _, found := b.findTasksFile(t, value.Text(name), true); wanted || err == nil && found {
			return b.importTasks(t)
		}
	}
	t.Kind, passedOn.When = IncludeTasks, t.When[:len(t.When)-len(conditionsOf(fields))]
	return []Step{t}, nil
}

func conditionsOf(fields *value.Dict) []value.Value {
	when, _ := fields.Get("when")
	return listOf(when)
}

func (b *builder) importTasks(t *Task) ([]Step, error) {
	name, err := b.render(t, fileArgument(t.Args))
	if err != nil {
		return nil, diag.Errorf(t.Pos, "Error when evaluating variable in import path '%s': %w", fileArgument(t.Args).S, err).
			WithHelp("An import is read before any host is known. Use include_tasks, or define the variable in vars, vars_files or with -e.")
	}
	path, _ := b.findTasksFile(t, value.Text(name), true)
	inner := t.Context
	steps, err := b.tasksFile(path, &inner, true, t.Pos)
	if err == nil && len(steps) == 0 {
		b.Warn.Warnf(diag.Pos{}, "file %s is empty and had no tasks to include", path)
	}
	return imported(t, steps), err
}

// imported keeps the steps of an import together, except among handlers, which are one flat list.
func imported(t *Task, steps []Step) []Step {
	if t.InHandlers || len(steps) == 0 {
		return steps
	}
	return []Step{&Block{Body: steps, Imported: true}}
}

// findTasksFile returns the file that an include names, or else the path to name in the error.
func (b *builder) findTasksFile(t *Task, name string, static bool) (string, bool) {
	if name = pypath.ExpandUser(name, os.LookupEnv); filepath.IsAbs(name) {
		return filepath.Clean(name), exists(name)
	}
	var including []string
	for link := t.includedBy; link != nil; link = link.outer {
		including = append(including, filepath.Dir(link.path))
	}
	nearest := including[:min(1, len(including))]
	dirs := slices.Concat(nearest, []string{b.play.Dir}, including)
	if t.Role != nil {
		kind := "tasks"
		if t.InHandlers {
			kind = "handlers"
		}
		if !static {
			nearest = nil
		}
		role := t.Role.Path
		dirs = slices.Concat(nearest, []string{role + "/" + kind, role + "/tasks", role, b.play.Dir + "/" + kind, b.play.Dir}, including)
	}
	for _, dir := range append(dirs, filepath.Dir(t.Pos.Path())) {
		if path := filepath.Join(dir, name); exists(path) {
			return path, true
		}
	}
	return filepath.Join(b.play.Dir, name), false
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// enter adds a file to the chain of inclusions, refusing a cycle of imports and runaway recursion.
func (c *Context) enter(path string, static bool, pos diag.Pos) error {
	link := &inclusion{path: path, site: pos, static: static, outer: c.includedBy}
	if link.outer != nil {
		link.depth = link.outer.depth + 1
	}
	for inner := link; inner.static && inner.outer != nil; inner = inner.outer {
		if inner.outer.path == path {
			return diag.Errorf(pos, "%w: %s imports itself", errLimit, path).
				WithHelp("An import cannot recurse. Use include_tasks or include_role with a condition that ends the recursion.")
		}
	}
	if link.depth >= MaxIncludeDepth {
		return diag.Errorf(pos, "%w: includes are nested more than %d deep", errLimit, MaxIncludeDepth).
			WithHelp("Give the recursive include a condition that ends it.")
	}
	c.includedBy = link
	return nil
}

func (b *builder) tasksFile(path string, inner *Context, static bool, pos diag.Pos) ([]Step, error) {
	if err := cmp.Or(b.countImport(pos), inner.enter(path, static, pos)); err != nil {
		return nil, err
	}
	data, err := b.Files.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, NotFoundError{diag.Errorf(pos, "Could not find or access '%s' on the Ansible Controller.", path).
			WithHelp("Check the name; a relative one starts at the including file's folder, the role's tasks or the playbook's.")}
	}
	if err != nil {
		return nil, diag.At(pos, err)
	}
	if _, isList := data.(*value.List); !isList && !value.IsNone(data) {
		err := diag.Errorf(value.PosOf(data).Or(pos), "included task files must contain a list of tasks")
		if !static {
			return nil, NotFoundError{err}
		}
		return nil, err
	}
	b.noteUse(path, datafile.AsTasks, inner)
	inner.inHandlerBlock = false
	return b.steps(data, inner)
}

// Included is what a dynamic include adds to the play.
type Included struct {
	// Name is the file's path or the role's name.
	Name  string
	Steps []Step
}

// Include loads what a dynamic include names. The arguments are rendered, `apply` aside,
// and loopVars hold the loop's variables. A role's handlers and public variables are added to the play.
func (l *Loader) Include(play *Play, t *Task, args, loopVars *value.Dict) (Included, error) {
	b := &builder{Loader: l, play: play}
	inner := *t.passedOn
	inner.Params = withLayer(inner.Params, "loop variables", loopVars)
	if t.Loop != nil {
		inner.loops = extended(inner.loops, includeLoop{t.Loop, loopVars})
	}
	applied, err := b.blockContext(t.Args.Dict("apply"), &inner)
	if err != nil {
		return Included{}, err
	}
	if t.Kind == IncludeRole {
		steps, err := b.includeRole(t, args, loopVars, applied, false)
		return Included{roleArgument(args).S, steps}, err
	}
	if fileArgument(args).S == "" {
		return Included{}, NotFoundError{diag.Errorf(t.Pos, "No include file was specified to the include")}
	}
	path, _ := b.findTasksFile(t, fileArgument(args).S, false)
	steps, err := b.tasksFile(path, applied, false, t.Pos)
	return Included{path, steps}, err
}
