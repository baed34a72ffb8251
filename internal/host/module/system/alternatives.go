package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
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
	Family      module.Opt[string]        `arg:"family"`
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
	family    string
	followers []follower
}

// linkGroup is the record of one name's alternatives.
type linkGroup struct {
	mode, link, current string
	// best is the first choice of the highest priority.
	best    string
	choices map[string]alternative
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
	onRedHat      bool
	steps         []step
	messages      []string
	before, after alternativeState
}

// Alternatives manages the links of update-alternatives: dpkg's, which SUSE has too, or Red Hat's.
func Alternatives() *module.Module {
	return module.Define("community.general.alternatives", planAlternatives).LooksAhead()
}

func planAlternatives(_ context.Context, h *module.Host, a alternativesArgs) (module.Plan, error) {
	program, err := h.LookPath("update-alternatives")
	if err != nil {
		return module.Plan{}, err
	}
	records, onRedHat := "/var/lib/dpkg/alternatives/", filepath.Base(fileops.Realpath(program)) == "alternatives"
	if onRedHat || !fileops.IsDir(records) {
		records = "/var/lib/alternatives/"
	}
	// Systems that boot from an image keep the records in /etc.
	if !fileops.IsDir(records) || fileops.Exists("/etc/alternatives.admindir") {
		return module.Plan{}, module.UsePython("alternatives that are recorded in an unusual folder")
	}
	record, err := readIfPresent(h, records+a.Name)
	if err != nil {
		return module.Plan{}, err
	}
	group := parseLinkGroup(record)
	group.current, _ = os.Readlink("/etc/alternatives/" + a.Name)
	// Red Hat's tool goes by the link, whatever the record says.
	if onRedHat && group.mode == "auto" && group.current != group.best {
		group.mode = "manual"
	}
	t := &alternativesTask{alternativesArgs: a, host: h, onRedHat: onRedHat}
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
// then each choice's path, priority and path for every follower. Red Hat's priority is [@FAMILY@]NUMBER[ SERVICE].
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
		priority := next()
		if rest, hasFamily := strings.CutPrefix(priority, "@"); hasFamily {
			choice.family, priority, _ = strings.Cut(rest, "@")
		}
		_, _ = fmt.Sscan(priority, &choice.priority)
		for _, f := range followers {
			if f.Path = next(); f.Path != "" {
				choice.followers = append(choice.followers, f)
			}
		}
		if group.choices[path] = choice; group.best == "" || choice.priority > group.choices[group.best].priority {
			group.best = path
		}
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
	if path != "" && (!known || !t.isInstalled(wanted, choice)) {
		if err := t.install(wanted, cmp.Or(string(t.Link), group.link)); err != nil {
			return err
		}
	}
	current, hasCurrent := group.choices[group.current]
	isSelected := path != "" && group.current == path || hasCurrent && t.Family == module.Some(current.family)
	if selection := cmp.Or(path, t.Family.Value); t.State == "selected" && !isSelected {
		t.add("selected", fmt.Sprintf("Set alternative '%s' for '%s'.", selection, t.Name), "--set", t.Name, selection)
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

// isInstalled leaves aside the followers' links on Red Hat, whose tool can neither show nor move them.
func (t *alternativesTask) isInstalled(wanted, actual alternative) bool {
	isMissing := func(f follower) bool {
		return !slices.ContainsFunc(actual.followers, func(other follower) bool {
			return f.Name == other.Name && f.Path == other.Path && (f.Link == other.Link || t.onRedHat)
		})
	}
	return wanted.priority == actual.priority && len(wanted.followers) == len(actual.followers) && !slices.ContainsFunc(wanted.followers, isMissing)
}

func (t *alternativesTask) install(choice alternative, link string) error {
	if !fileops.Exists(string(t.Path)) {
		return fmt.Errorf("Specified path %s does not exist", t.Path)
	}
	if link == "" {
		return errors.New("Needed to install the alternative, but unable to do so as we are missing the link")
	}
	words := []string{"--install", link, t.Name, string(t.Path), strconv.Itoa(choice.priority)}
	words = append(words, module.When(t.Family.Set, "--family", t.Family.Value)...)
	// Followers that the task does not name are dropped, as in Ansible.
	for _, f := range choice.followers {
		words = append(words, module.When(t.Subcommands.Set, "--slave", f.Link, f.Name, f.Path)...)
	}
	t.after = alternativeState{Path: t.Path, Family: value.From(t.Family.Pointer()), Priority: &choice.priority, Link: link, Subcommands: choice.followers}
	t.add("present", fmt.Sprintf("Install alternative '%s' for '%s'.", t.Path, t.Name), words...)
	return nil
}
