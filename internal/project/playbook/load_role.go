package playbook

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/template/jinja"
)

// roleUse is how a play, another role or a task asks for a role.
type roleUse struct {
	pos  diag.Pos
	name value.Str
	// keywords apply to the role's tasks, and params are the entry's other keys.
	keywords, params *value.Dict
	from             entryPoints
	included         bool
	skipValidation   bool
}

// readRoleUse reads an entry of `roles` or `dependencies`.
func readRoleUse(entry value.Value, listPos diag.Pos) (roleUse, error) {
	use := roleUse{pos: value.PosOf(entry).Or(listPos), keywords: value.NewDict(), params: value.NewDict()}
	fields, isDict := entry.(*value.Dict)
	if _, isList := entry.(*value.List); !isDict && !isList {
		if use.name = textOf(entry); strings.Contains(use.name.S, ",") && !jinja.IsTemplate(use.name.S) {
			return use, diag.Errorf(use.pos, "Invalid old style role requirement: %s", use.name.S).WithHelp("Name each role in an entry of its own.")
		}
	} else if use.name = firstText(fields, "role", "name"); use.name.S == "" {
		// A dependency may be written as a Galaxy requirement.
		use.name = firstText(fields, "src")
	}
	if use.name.S == "" {
		return use, diag.Errorf(use.pos, "role definitions must contain a role name").WithHelp("Write the name alone, or as `role: NAME`.")
	}
	for key, v := range fields.All() {
		switch name := value.Text(key); {
		case name == "role" || name == "name":
		case isContextKeyword(name) && name != "notify":
			use.keywords.SetKey(key, v)
		default:
			use.params.SetKey(key, v)
		}
	}
	return use, nil
}

// defineRole finds a role and its dependencies, and reads their variables.
func (b *builder) defineRole(use roleUse, parent *Role, collections []string, given *value.Dict) (*Role, error) {
	if err := b.countImport(use.pos); err != nil {
		return nil, err
	}
	location, err := b.findRole(use, parent, collections)
	if err != nil {
		return nil, err
	}
	files, err := b.roleFiles(location.Path, use.from)
	if err != nil {
		return nil, diag.At(use.pos, err)
	}
	role := &Role{Name: location.Name, Collection: location.Collection, Path: location.Path, Parent: parent, files: files, use: use, given: given}
	if err := checkDependencyCycle(role); err != nil {
		return nil, err
	}
	if role.Collection == "" {
		b.Content.AddPluginRoot(role.Path)
	}
	role.ID = b.roleID(role)
	if err := b.readMeta(role); err != nil {
		return nil, err
	}
	role.stackLayers()
	return role, nil
}

func (b *builder) findRole(use roleUse, parent *Role, collections []string) (content.RoleLocation, error) {
	name, err := b.render(nil, use.name)
	if err != nil {
		return content.RoleLocation{}, diag.At(use.pos, err)
	}
	dirs := []string{b.play.Dir}
	if parent != nil {
		dirs = append(dirs, filepath.Dir(parent.Path))
	}
	location, err := b.Content.FindRole(value.Text(name), collections, dirs)
	if err != nil {
		return location, NotFoundError{&diag.Error{Pos: use.pos, Err: err, Help: b.Content.RoleHelp(value.Text(name), collections)}}
	}
	return location, nil
}

func checkDependencyCycle(role *Role) error {
	for inner := role; !inner.use.included && inner.Parent != nil; inner = inner.Parent {
		if inner.Parent.files == role.files {
			return NotFoundError{diag.Errorf(role.use.pos, "A recursion loop was detected with the roles specified: %s depends on itself.", role.Name).
				WithHelp("Take one of the roles out of the other's dependencies.")}
		}
	}
	return nil
}

// roleID numbers the uses of a role that differ in nothing.
func (b *builder) roleID(role *Role) int {
	when, _ := role.use.keywords.Get("when")
	tags, _ := role.use.keywords.Get("tags")
	key := fmt.Sprint(role.FullName(), "\x00", role.files.realPath, role.use.from, role.use.included,
		canonical(role.use.params), canonical(role.given), value.Repr(value.NewList(listOf(when)...)), value.Repr(value.NewList(listOf(tags)...)))
	if b.follows != nil {
		if id, known := b.follows.roleIDs.Load(key); known {
			return id.(int)
		}
	}
	id, _ := b.roleIDs.LoadOrStore(key, int(b.lastRoleID.Add(1)))
	return id.(int)
}

func canonical(vars *value.Dict) []string {
	var entries []string
	for name, v := range vars.Fields() {
		entries = append(entries, name+"="+value.Repr(v))
	}
	slices.Sort(entries)
	return entries
}

func (b *builder) readMeta(role *Role) error {
	meta := role.files.meta
	own := []string{"allow_duplicates", "dependencies", "galaxy_info", "argument_specs", "name"}
	for _, name := range meta.Names() {
		if !slices.Contains(own, name) && !isContextKeyword(name) {
			return invalidAttribute("RoleMetadata", name, meta.KeyPos(name), own...)
		}
	}
	allow, _ := meta.Get("allow_duplicates")
	role.AllowDuplicates, _ = value.ParseBool(allow)
	entries, _ := meta.Get("dependencies")
	if _, isList := entries.(*value.List); !isList && value.Truthy(entries) {
		return diag.Errorf(meta.KeyPos("dependencies"), "Expected role dependencies to be a list.")
	}
	var err error
	role.Dependencies, err = b.defineRoles(meta.List("dependencies"), role, b.collectionsOf(role))
	return err
}

func (b *builder) defineRoles(entries *value.List, parent *Role, collections []string) ([]*Role, error) {
	var roles []*Role
	for _, entry := range entries.Items() {
		role, err := b.defineListedRole(entry, entries.Pos, parent, collections)
		if err == nil {
			roles = append(roles, role)
		} else if err = b.tolerate(err); err != nil {
			return nil, err
		}
	}
	return roles, nil
}

func (b *builder) defineListedRole(entry value.Value, listPos diag.Pos, parent *Role, collections []string) (*Role, error) {
	use, err := readRoleUse(entry, listPos)
	if err != nil {
		return nil, err
	}
	vars, _ := use.keywords.Delete("vars")
	given, err := b.variables("Role", vars, use.pos)
	if err != nil {
		return nil, err
	}
	return b.defineRole(use, parent, collections, given)
}

// collectionsOf returns where the short names in a role are looked up. A role does not inherit the play's list.
func (b *builder) collectionsOf(role *Role) []string {
	var names []string
	if own := cmp.Or(role.Collection, b.play.collection); own != "" {
		names = append(names, own)
	}
	listed, _ := role.files.meta.Get("collections")
	for _, name := range listOf(listed) {
		names = append(names, value.Text(name))
	}
	if role.Collection != "" {
		return searchList(names, "ansible.builtin")
	}
	return searchList(names, "ansible.legacy")
}

// compileRole loads the tasks and handlers of a role, those of its dependencies first.
func (b *builder) compileRole(role *Role, outer *Context) (steps []Step, handlers [][]*Task, err error) {
	inner, err := b.blockContext(role.use.keywords, outer)
	if err != nil {
		return nil, nil, err
	}
	for _, dependency := range role.Dependencies {
		moreSteps, moreHandlers, err := b.compileRole(dependency, inner)
		if err != nil {
			return nil, nil, err
		}
		steps, handlers = append(steps, moreSteps...), append(handlers, moreHandlers...)
	}
	inner.Role, inner.Collections = role, b.collectionsOf(role)
	b.noteUse(role.files.tasksPath, datafile.AsTasks, inner)
	b.noteUse(role.files.handlersPath, datafile.AsTasks, inner)
	block := &Block{Role: role}
	if check := validationTask(role, inner); check != nil {
		block.Body = append(block.Body, check)
	}
	known := len(b.play.Roles().Handlers)
	body, err := b.steps(role.files.tasks, inner)
	if err != nil {
		return nil, nil, err
	}
	// The handlers of the roles that this one imports do not get the variables of the includes that led here.
	for _, handler := range slices.Concat(b.play.Roles().Handlers[known:]...) {
		handler.Params, handler.Vars = withoutOuter(handler.Params, inner.Params), withoutOuter(handler.Vars, inner.Vars)
	}
	block.Body = append(block.Body, body...)
	own, err := b.handlers(role.files.handlers, *inner)
	return append(steps, block), append(handlers, own...), err
}

func withoutOuter(layers, outer []Layer) []Layer {
	if len(outer) <= len(layers) && slices.Equal(layers[:len(outer)], outer) {
		return layers[len(outer):]
	}
	return layers
}

func validationTask(role *Role, inner *Context) *Task {
	entry := cmp.Or(role.use.from.tasks, "main")
	spec := role.files.argumentSpecs.Dict(entry)
	if spec.Len() == 0 || role.use.skipValidation {
		return nil
	}
	name := "Validating arguments against arg spec '" + entry + "'"
	if summary := spec.Text("short_description"); summary != "" {
		name += " - " + summary
	}
	about := value.From(map[string]string{"type": "role", "name": role.Name, "argument_spec_name": entry, "path": role.Path})
	args := value.NewDict().Set("argument_spec", spec.Dict("options").Copy()).
		Set("provided_arguments", role.use.params.Copy()).Set("validate_args_context", about)
	return alwaysTask(*inner, spec.Pos, name, "ansible.builtin.validate_argument_spec", args)
}

// alwaysTask makes a task that the playbook did not write, and that no choice of tags leaves out.
func alwaysTask(c Context, pos diag.Pos, name, action string, args *value.Dict) *Task {
	c.Tags = extended(c.Tags, value.Value(value.String("always")))
	resolved := content.Action{Name: "ansible.builtin." + fqcn.Short(action)}
	return &Task{Context: c, Pos: pos, Name: value.String(name), Action: value.String(action), Resolved: resolved, Args: args}
}

func (b *builder) importRole(t *Task) ([]Step, error) {
	args, err := b.render(t, t.Args)
	if err != nil {
		return nil, diag.At(t.Pos, err)
	}
	inner := t.Context
	steps, err := b.includeRole(t, args.(*value.Dict), nil, &inner, true)
	return imported(t, steps), err
}

// includeRole loads the role of an import_role or include_role task, whose arguments are rendered.
func (b *builder) includeRole(t *Task, args, loopVars *value.Dict, inner *Context, static bool) ([]Step, error) {
	flag := func(name string, fallback bool) bool {
		v, _ := args.Get(name)
		result, ok := value.ParseBool(v)
		return ok && result || !ok && fallback
	}
	use := roleUse{
		pos: t.Pos, name: value.String(roleArgument(args).S), included: true, skipValidation: !flag("rolespec_validate", true),
		from: entryPoints{args.Text("tasks_from"), args.Text("handlers_from"), args.Text("vars_from"), args.Text("defaults_from")},
	}
	role, err := b.defineRole(use, t.Role, t.Collections, Combine(t.ownVars, loopVars, false))
	if absent, ok := errors.AsType[NotFoundError](err); ok && !flag("rescuable", true) {
		return nil, diag.At(t.Pos, absent.error)
	} else if err != nil {
		return nil, err
	}
	role.AllowDuplicates, inner.Params = flag("allow_duplicates", true), t.raiseRoleParams(inner.Params)
	if err := inner.enter(role.files.tasksPath, static, t.Pos); err != nil {
		return nil, err
	}
	steps, handlers, err := b.compileRole(role, inner)
	if err == nil {
		b.play.addRole(role, flag("public", b.publicByDefault(static)), b.mergesHashes())
		b.play.addHandlers(handlers)
	}
	return steps, err
}

func (b *builder) publicByDefault(static bool) bool {
	if _, origin, _ := b.Config.Setting("DEFAULT_PRIVATE_ROLE_VARS"); origin != "default" {
		return !b.Config.PrivateRoleVars
	}
	return static
}
