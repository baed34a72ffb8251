// Package notes has the actions of ARA, by which a playbook annotates its own run.
package notes

import (
	"context"
	"path/filepath"
	"slices"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/run/action"
	"muster/internal/run/event"
)

// Record is ara_record.
func Record() action.Action { return action.Action{Run: record} }

// Label is ara_label.
func Label() action.Action { return action.Action{Run: label} }

// Playbook is ara_playbook.
func Playbook() action.Action { return action.Action{Run: playbook} }

// RunArg is the option that all three share.
type RunArg struct {
	PlaybookID module.Opt[int64] `arg:"playbook_id"`
}

// bind reads the arguments, and returns the run's number.
func bind(ctx context.Context, t *action.Task, args any, run *RunArg) (value.Int, error) {
	if err := t.Bind(args); err != nil {
		return 0, err
	}
	id := t.Bus.RunID(ctx)
	if asked := run.PlaybookID.Or(id); asked != id {
		return 0, module.Failf("%s works on the current run only, which is %d and not %d. Leave playbook_id out.", t.CalledAs, id, asked)
	}
	return value.Int(id), nil
}

func record(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var args struct {
		RunArg
		Key   string      `arg:"key,required"`
		Value value.Value `arg:"value,required"`
		Type  string      `arg:"type" default:"text" oneof:"text,url,json,list,dict"`
	}
	id, err := bind(ctx, t, &args, &args.RunArg)
	if err != nil {
		return nil, err
	}
	stored := args.Value
	if t.NoLog {
		stored = value.String(event.Mask)
	}
	old, existed := t.Bus.Notes().Records[args.Key]
	changed, msg := !existed || old.Type != args.Type || !value.Equal(old.Value, stored), "Record unchanged in ARA"
	if changed {
		t.Bus.Emit(event.Record{Key: args.Key, Type: args.Type, Value: stored})
		msg = "Record created or updated in ARA"
	}
	return outcome(changed, msg).Set("playbook_id", id).
		Set("key", value.String(args.Key)).Set("value", args.Value).Set("type", value.String(args.Type)), nil
}

func label(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var args struct {
		RunArg
		Labels []string `arg:"labels,required"`
		State  string   `arg:"state" default:"present" oneof:"present,absent"`
	}
	id, err := bind(ctx, t, &args, &args.RunArg)
	if err != nil {
		return nil, err
	}
	changed, msg := false, "ara playbook labels unchanged"
	for _, name := range args.Labels {
		if remove := args.State == "absent"; slices.Contains(t.Bus.Notes().Labels, name) == remove {
			t.Bus.Emit(event.Label{Name: name, Remove: remove})
			changed, msg = true, "ara playbook labels updated"
		}
	}
	return outcome(changed, msg).Set("playbook_id", id).Set("labels", value.Strings(t.Bus.Notes().Labels)), nil
}

func playbook(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var args RunArg
	id, err := bind(ctx, t, &args, &args)
	if err != nil {
		return nil, err
	}
	notes := t.Bus.Notes()
	name, path := value.None, "Ad-Hoc"
	if notes.Name != "" {
		name = value.String(notes.Name)
	}
	if len(notes.Playbooks) > 0 {
		if path, err = filepath.Abs(notes.Playbooks[0]); err != nil {
			return nil, err
		}
	}
	labels := value.NewList()
	for _, label := range notes.Labels {
		labels.Append(value.NewDict().Set("name", value.String(label)))
	}
	run := value.NewDict().Set("id", id).Set("name", name).Set("path", value.String(path)).Set("labels", labels).
		Set("status", value.String("running")).Set("ansible_version", value.String(notes.AnsibleVersion)).
		Set("started", value.String(notes.Started.UTC().Format(time.RFC3339Nano))).Set("ended", value.None)
	return outcome(false, "Queried playbook "+value.Text(id)+" from ARA").Set("playbook", run), nil
}

func outcome(changed bool, msg string) *value.Dict {
	return value.NewDict().Set("changed", value.Bool(changed)).Set("msg", value.String(msg))
}
