package apt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

type debconfArgs struct {
	Name     string             `arg:"name,required" alias:"pkg"`
	Question module.Opt[string] `arg:"question" alias:"selection,setting"`
	Type     string             `arg:"vtype" oneof:"boolean,error,multiselect,note,password,seen,select,string,text,title"`
	Value    value.Value        `arg:"value,unlogged" alias:"answer"`
	Unseen   bool               `arg:"unseen" default:"false"`
}

func (debconfArgs) Rules() module.Rules {
	return module.Rules{Together: [][]string{{"question", "vtype", "value"}}}
}

type debconfReport struct {
	Msg      string       `key:"msg"`
	Current  *value.Dict  `key:"current"`
	Previous *value.Dict  `key:"previous,omitempty"`
	Diff     *module.Diff `key:"diff,omitempty"`
}

// Debconf lists a package's debconf answers, or gives one.
func Debconf() *module.Module {
	return module.Define("ansible.builtin.debconf", planDebconf).LooksAhead().Forked()
}

func planDebconf(ctx context.Context, h *module.Host, a debconfArgs) (module.Plan, error) {
	answers, err := answersOf(ctx, h, a.Name)
	question, asked := a.Question.Get()
	if err != nil || !asked {
		return module.Report(debconfReport{Current: answers}), err
	}
	wanted, err := a.answer()
	if err != nil {
		return module.Plan{}, err
	}
	previous := value.NewDict().Set(question, value.String(answers.Text(question)))
	if !answers.Has(question) {
		previous = answers.Update(previous)
	} else if same, err := a.isAnswered(ctx, h, answers.Text(question), wanted); err != nil || same {
		return module.Report(debconfReport{Current: answers}), err
	}
	r := &debconfReport{Current: value.NewDict().Set(question, value.String(wanted)), Previous: previous, Diff: &module.Diff{}}
	if h.Diff {
		r.Diff = &module.Diff{Before: previous, After: previous.Copy().Update(r.Current)}
	}
	return module.Plan{Result: module.Result{Changed: true, Data: r}, Apply: func(ctx context.Context, _ *module.Result) (err error) {
		line := strings.Join([]string{a.Name, question, a.Type, wanted}, " ") + "\n"
		r.Msg, err = runDebconf(ctx, h, line, "debconf-set-selections", module.When(a.Unseen, "-u")...)
		return err
	}}, nil
}

// runDebconf runs a tool that sets what input says, or without input one that lists.
func runDebconf(ctx context.Context, h *module.Host, input, tool string, words ...string) (string, error) {
	path, err := h.LookPath(tool)
	if err != nil {
		return "", err
	}
	out, err := h.Run(ctx, module.Command{Argv: append([]string{path}, words...), Stdin: strings.NewReader(input), Query: input == ""})
	if err == nil && out.RC != 0 {
		err = errors.New(out.Stderr)
	}
	return out.Stdout, err
}

// answersOf maps a package's questions to their answers. debconf-show leaves passwords out.
func answersOf(ctx context.Context, h *module.Host, name string) (*value.Dict, error) {
	listing, err := runDebconf(ctx, h, "", "debconf-show", strings.Fields(name)...)
	answers := value.NewDict()
	// It lists them in another order each time.
	byQuestion := func(a, b string) int { return strings.Compare(strings.TrimLeft(a, "* "), strings.TrimLeft(b, "* ")) }
	for _, line := range slices.SortedFunc(strings.Lines(listing), byQuestion) {
		question, answer, _ := strings.Cut(line, ":")
		answers.Set(strings.Trim(question, "* "), value.String(strings.TrimSpace(answer)))
	}
	return answers, err
}

// answer returns the task's value as debconf writes it.
func (a debconfArgs) answer() (string, error) {
	if a.Type == "" || a.Value == nil {
		return "", errors.New("when supplying a question you must supply a valid vtype and value")
	}
	if a.Type == "boolean" {
		return strings.ToLower(value.Text(a.Value)), nil
	}
	list, ok := a.Value.(*value.List)
	if !ok || a.Type != "multiselect" {
		return value.Text(a.Value), nil
	}
	choices := make([]string, list.Len())
	for i, item := range list.Items() {
		if choices[i], ok = value.AsString(item); !ok {
			return "", fmt.Errorf("Invalid value provided for 'multiselect': %s is not a string", value.Repr(item))
		}
	}
	return joinChoices(choices), nil
}

func joinChoices(choices []string) string {
	for i, choice := range choices {
		choices[i] = strings.TrimSpace(choice)
	}
	slices.Sort(choices)
	return strings.Join(choices, ", ")
}

func (a debconfArgs) isAnswered(ctx context.Context, h *module.Host, shown, wanted string) (bool, error) {
	_, isList := a.Value.(*value.List)
	switch {
	case a.Type == "boolean":
		return strings.EqualFold(shown, wanted), nil
	case a.Type == "multiselect" && isList:
		return joinChoices(strings.Split(shown, ",")) == wanted, nil
	case a.Type == "password":
		all, err := runDebconf(ctx, h, "", "debconf-get-selections")
		return strings.Contains("\n"+all, "\n"+strings.Join([]string{a.Name, a.Question.Value, a.Type, wanted}, "\t")+"\n"), err
	}
	return shown == wanted, nil
}
