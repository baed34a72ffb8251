package playbook

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// LoadPlay loads a play that is not in a file, as an ad hoc command makes one.
func (l *Loader) LoadPlay(fields *value.Dict, dir string) (*Play, error) {
	return l.play(fields, dir, importer{collection: l.Content.CollectionOf(dir)})
}

func (l *Loader) play(fields *value.Dict, dir string, from importer) (*Play, error) {
	play := &Play{Definition: Definition{Pos: fields.Pos, Dir: dir, collection: from.collection}}
	play.When, play.Tags, play.underNoLog = from.when, from.tags, from.underNoLog
	b := &builder{Loader: l, play: play}
	if err := b.inheritCollections(&play.Context, nil, play.Pos); err != nil {
		return nil, err
	}
	for name, v := range fields.Fields() {
		if err := b.playKeyword(name, v, fields); err != nil {
			return nil, err
		}
	}
	play.PlayVars = Combine(play.PlayVars, from.vars, false)
	if err := checkHosts(play, fields); err != nil {
		return nil, err
	}
	play.Gather = b.gatherTask(fields)
	if err := b.validationOfPlay(fields); err != nil {
		return nil, err
	}
	return play, b.playSteps(fields)
}

func (b *builder) playKeyword(name string, v value.Value, fields *value.Dict) (err error) {
	play, pos := b.play, fields.KeyPos(name)
	switch name {
	case "name":
		play.Name = textOf(v)
	case "hosts":
		play.Hosts = v
	case "gather_facts":
		play.GatherFacts = v
	case "force_handlers":
		play.ForceHandlers = v
	case "max_fail_percentage":
		play.MaxFailPercentage = v
	case "serial":
		play.Serial = v
	case "strategy":
		play.Strategy = v
	case "order":
		play.Order = v
	case "vars":
		play.PlayVars, err = b.variables("Play", v, pos)
	case "vars_files":
		play.VarsFiles = listOf(v)
	case "vars_prompt":
		play.Prompts, err = prompts(v, pos)
	case "user":
		if fields.Has("remote_user") {
			return diag.Errorf(pos, "both 'user' and 'remote_user' are set for this play. The use of 'user' is deprecated, and should be removed")
		}
		play.set(RemoteUser, v, pos)
	case "when", "notify", "delegate_to", "delegate_facts":
		return invalidAttribute("Play", name, pos)
	default:
		known, err := b.inherit(&play.Context, "Play", name, v, pos)
		if err == nil && !known && !slices.Contains(playKeywords[:], name) {
			return invalidAttribute("Play", name, pos, playKeywords[:]...)
		}
		return err
	}
	return err
}

func checkHosts(play *Play, fields *value.Dict) error {
	pos := fields.KeyPos("hosts")
	switch {
	case play.Hosts == nil:
		return diag.Errorf(pos, "The field 'hosts' is required but was not set.").WithHelp("Add `hosts: all`, or the name of a group.")
	case !value.Truthy(play.Hosts):
		return diag.Errorf(pos, "Hosts list cannot be empty. Please check your playbook")
	}
	_, isList := play.Hosts.(*value.List)
	for _, entry := range listOf(play.Hosts) {
		switch entry.(type) {
		case value.Str, value.Vaulted:
		case value.NoneType:
			return diag.Errorf(pos, "Hosts list cannot contain values of 'None'. Please check your playbook")
		default:
			if isList {
				return diag.Errorf(pos, "Hosts list contains an invalid host value: '%s'", value.Text(entry))
			}
			return diag.Errorf(pos, "Hosts list must be a sequence or string. Please check your playbook.")
		}
	}
	return nil
}

func prompts(v value.Value, pos diag.Pos) ([]*value.Dict, error) {
	var all []*value.Dict
	for _, item := range listOf(v) {
		prompt, _ := item.(*value.Dict)
		if !prompt.Has("name") {
			return nil, diag.Errorf(value.PosOf(item).Or(pos), "Invalid vars_prompt data structure, missing 'name' key")
		}
		for _, key := range prompt.Names() {
			if !slices.Contains([]string{"name", "prompt", "default", "private", "confirm", "encrypt", "salt_size", "salt", "unsafe"}, key) {
				return nil, diag.Errorf(prompt.KeyPos(key), "Invalid vars_prompt data structure, found unsupported key '%s'", key)
			}
		}
		all = append(all, prompt)
	}
	return all, nil
}

func (b *builder) gatherTask(fields *value.Dict) *Task {
	args := value.NewDict()
	if b.Profile.GatherSettings {
		for name, v := range map[string]any{"gather_subset": b.Config.GatherSubset, "gather_timeout": b.Config.GatherTimeout, "fact_path": b.Config.FactPath} {
			if setting := value.From(v); value.Truthy(setting) {
				args.Set(name, setting)
			}
		}
	}
	for _, name := range []string{"gather_subset", "gather_timeout", "fact_path"} {
		if v, _ := fields.Get(name); !value.IsNone(v) {
			args.Set(name, v)
		}
	}
	t := alwaysTask(b.play.Context, b.play.Pos, "Gathering Facts", "gather_facts", args)
	if len(b.play.Tags) > 0 {
		t.Tags = b.play.Tags
	}
	t.set(RunOnce, value.Bool(false), t.Pos)
	return t
}

// validationOfPlay reads validate_argspec, whose specs are in NAME.meta.yml beside the playbook.
func (b *builder) validationOfPlay(fields *value.Dict) error {
	raw, given := fields.Get("validate_argspec")
	if !given {
		return nil
	}
	pos := fields.KeyPos("validate_argspec")
	wanted, err := b.render(nil, raw)
	if err != nil || !value.Truthy(wanted) || value.IsOmit(wanted) {
		return diag.At(pos, err)
	}
	name, _ := value.AsString(wanted)
	if name = cmp.Or(name, b.play.Name.S); name == "" {
		return diag.Errorf(pos, "A play name is required when validate_argspec is True. Alternatively, set validate_argspec to the name of an argument spec.")
	}
	stem := strings.TrimSuffix(filepath.Base(pos.Path()), filepath.Ext(pos.Path())) + ".meta"
	paths := b.Files.FindVarsFiles(b.play.Dir, stem)
	if len(paths) == 0 {
		return diag.Errorf(pos, "A playbook meta file is required.").WithHelp("Put the argument_specs in %s.yml.", stem)
	}
	data, err := b.Files.Load(paths[0])
	if err != nil {
		return err
	}
	meta, _ := data.(*value.Dict)
	options := meta.Dict("argument_specs").Dict(name).Dict("options")
	if options == nil {
		return diag.Errorf(pos, "No argument spec named '%s' in %s.", name, paths[0])
	}
	about := value.From(map[string]string{"type": "play", "name": name, "argument_spec_name": name, "path": paths[0]})
	args := value.NewDict().Set("argument_spec", options).Set("validate_args_context", about)
	b.play.Validate = alwaysTask(b.play.Context, pos, "Validating arguments against arg spec "+name, "ansible.builtin.validate_argument_spec", args)
	return nil
}

// playSteps loads the roles, handlers and tasks, in the order that decides whose variables and handlers win.
func (b *builder) playSteps(fields *value.Dict) error {
	play := b.play
	roleSteps, roleHandlers, err := b.playRoles(fields)
	if err != nil {
		return err
	}
	listed, err := section(fields, "handlers")
	if err != nil {
		return err
	}
	own, err := b.handlers(listed, play.Context)
	if err != nil {
		return err
	}
	play.grow(func(r *Roles) { r.Handlers = slices.Concat(roleHandlers, own, r.Handlers) })
	for _, section := range []struct {
		name  string
		index int
	}{{"pre_tasks", 0}, {"post_tasks", 2}, {"tasks", 1}} {
		if play.Sections[section.index], err = b.sectionSteps(fields, section.name, &play.Context); err != nil {
			return err
		}
	}
	play.Sections[1] = append(roleSteps, play.Sections[1]...)
	return nil
}

func (b *builder) playRoles(fields *value.Dict) (steps []Step, handlers [][]*Task, err error) {
	if entries, _ := fields.Get("roles"); fields.List("roles") == nil && !value.IsNone(entries) {
		return nil, nil, diag.Errorf(fields.KeyPos("roles"), "A malformed role declaration was encountered.").WithHelp("Give the roles as a list.")
	}
	roles, err := b.defineRoles(fields.List("roles"), nil, b.play.Collections)
	for _, role := range roles {
		b.play.addRole(role, b.publicByDefault(true), b.mergesHashes())
	}
	for _, role := range roles {
		moreSteps, moreHandlers, err := b.compileRole(role, &b.play.Context)
		if err != nil {
			return nil, nil, err
		}
		steps, handlers = append(steps, moreSteps...), append(handlers, moreHandlers...)
	}
	return steps, handlers, err
}
