package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

type alternativesArgs struct {
	Name        string                    `arg:"name,required"`
	Path        module.Path               `arg:"path"`
	Family      string                    `arg:"family"`
	Link        module.Path               `arg:"link"`
	Priority    module.Opt[int]           `arg:"priority"`
	State       string                    `arg:"state" default:"selected" oneof:"present,selected,absent,auto"`
	Subcommands module.Opt[[]*value.Dict] `arg:"subcommands" alias:"slaves"`
}

func (alternativesArgs) Rules() module.Rules {
	return module.Rules{OneOf: [][]string{{"path", "family"}}}
}

// follower is a link that switches together with a group's main one.
type follower struct {
	Name string `arg:"name,required" key:"name"`
	Path string `arg:"path,required" key:"path"`
	Link string `arg:"link,required" key:"link"`
}

type alternative struct {
	priority  int
	followers []follower
}

// linkGroup is dpkg's record of one name's alternatives.
type linkGroup struct {
	mode, link, current string
	choices             map[string]alternative
}

// alternativeState is one side of the module's diff.
type alternativeState struct {
	State       string      `key:"state,omitempty"`
	Path        module.Path `key:"path,omitempty"`
	Family      value.Value `key:"family,omitempty"`
	Priority    *int        `key:"priority,omitempty"`
	Link        string      `key:"link,omitempty"`
	Subcommands []follower  `key:"subcommands,omitempty"`
}

// alternativesTask collects the changes of one call.
type alternativesTask struct {
	alternativesArgs
	host          *module.Host
	steps         []step
	messages      []string
	before, after alternativeState
}

// Alternatives manages the links of Debian's update-alternatives.
func Alternatives() *module.Module {
	return module.Define("community.general.alternatives", planAlternatives)
}

func planAlternatives(_ context.Context, h *module.Host, a alternativesArgs) (module.Plan, error) {
	const records = "/var/lib/dpkg/alternatives/"
	if a.Family != "" || !fileops.IsDir(records) {
		return module.Plan{}, module.UsePython("alternatives that dpkg does not keep")
	}
	record, err := readIfPresent(records + a.Name)
	if err != nil {
		return module.Plan{}, err
	}
	group := parseLinkGroup(record)
	group.current, _ = os.Readlink("/etc/alternatives/" + a.Name)
	t := &alternativesTask{alternativesArgs: a, host: h}
	if err := t.decide(group); err != nil {
		return module.Plan{}, err
	}
	report := struct {
		Msg  string      `key:"msg"`
		Diff module.Diff `key:"diff"`
	}{strings.Join(t.messages, " "), module.Diff{Before: alternativeState{}, After: alternativeState{}}}
	if h.Diff {
		report.Diff = module.Diff{Before: t.before, After: t.after}
	}
	return planOf(report, t.steps), nil
}

// parseLinkGroup reads, one to a line: the mode and the link; each follower's name and link; an empty line;
// then each choice's path, priority and path for every follower.
func parseLinkGroup(record string) linkGroup {
	lines := splitLines(record)
	next := func() (line string) {
		if len(lines) > 0 {
			line, lines = lines[0], lines[1:]
		}
		return line
	}
	group := linkGroup{mode: next(), link: next(), choices: map[string]alternative{}}
	var followers []follower
	for name := next(); name != ""; name = next() {
		followers = append(followers, follower{Name: name, Link: next()})
	}
	for path := next(); path != ""; path = next() {
		var choice alternative
		choice.priority, _ = strconv.Atoi(next())
		for _, f := range followers {
			if f.Path = next(); f.Path != "" {
				choice.followers = append(choice.followers, f)
			}
		}
		group.choices[path] = choice
	}
	return group
}

func (t *alternativesTask) add(state, message string, words ...string) {
	t.after.State, t.messages = state, append(t.messages, message)
	t.steps = append(t.steps, func(ctx context.Context) error {
		_, err := t.host.MustRun(ctx, module.Command{Argv: append([]string{"update-alternatives"}, words...)})
		return err
	})
}

func (t *alternativesTask) decide(group linkGroup) error {
	path := string(t.Path)
	choice, known := group.choices[path]
	if known {
		t.before = alternativeState{State: "present", Path: t.Path, Priority: &choice.priority, Link: group.link, Subcommands: choice.followers}
		if group.mode == "manual" && group.current != path {
			t.before.State = "selected"
		}
	} else if choice.priority = 50; group.mode != "" {
		t.before.State = "absent"
	}
	if t.State == "absent" {
		if known {
			t.add("absent", fmt.Sprintf("Remove alternative '%s' from '%s'.", path, t.Name), "--remove", t.Name, path)
		}
		return nil
	}
	wanted, err := t.wanted(choice)
	if err != nil {
		return err
	}
	if !known || !wanted.equal(choice) {
		if err := t.install(wanted, cmp.Or(string(t.Link), group.link)); err != nil {
			return err
		}
	}
	if t.State == "selected" && group.current != path {
		t.add("selected", fmt.Sprintf("Set alternative '%s' for '%s'.", path, t.Name), "--set", t.Name, path)
	}
	if t.State == "auto" && group.mode == "manual" {
		t.add("present", fmt.Sprintf("Set alternative to auto for '%s'.", t.Name), "--auto", t.Name)
	}
	return nil
}

// wanted lays the task's options over the choice as it is.
func (t *alternativesTask) wanted(choice alternative) (alternative, error) {
	choice.priority = t.Priority.Or(choice.priority)
	if t.Subcommands.Set {
		choice.followers = make([]follower, len(t.Subcommands.Value))
	}
	for i, options := range t.Subcommands.Value {
		if err := module.Bind("alternatives", options, &choice.followers[i]); err != nil {
			return choice, fmt.Errorf("%w found in subcommands", err)
		}
	}
	return choice, nil
}

func (a alternative) equal(b alternative) bool {
	return a.priority == b.priority && len(a.followers) == len(b.followers) &&
		!slices.ContainsFunc(a.followers, func(f follower) bool { return !slices.Contains(b.followers, f) })
}

func (t *alternativesTask) install(choice alternative, link string) error {
	if !fileops.Exists(string(t.Path)) {
		return fmt.Errorf("Specified path %s does not exist", t.Path)
	}
	if link == "" {
		return errors.New("Needed to install the alternative, but unable to do so as we are missing the link")
	}
	words := []string{"--install", link, t.Name, string(t.Path), strconv.Itoa(choice.priority)}
	// Followers that the task does not name are dropped, as in Ansible.
	for _, f := range choice.followers {
		words = append(words, module.When(t.Subcommands.Set, "--slave", f.Link, f.Name, f.Path)...)
	}
	t.after = alternativeState{Path: t.Path, Family: value.None, Priority: &choice.priority, Link: link, Subcommands: choice.followers}
	t.add("present", fmt.Sprintf("Install alternative '%s' for '%s'.", t.Path, t.Name), words...)
	return nil
}
