// Package verify runs playbooks in check mode under muster and under the installed Ansible, and says where they differ.
package verify

import (
	"context"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/inspect/verify/reference"
	"muster/internal/inspect/verify/trace"
	"muster/internal/project/content"
	"muster/internal/project/inventory"
	"muster/internal/py/yaml"
	"muster/internal/run/event"
	"muster/internal/session"
)

// Request is what to verify. The session must be in check mode and diff mode.
type Request struct {
	Playbooks session.Playbooks
	// Yes lets every task with `check_mode: false` really run, without a question.
	Yes bool
}

// mostRepeats bounds the runs of muster after Ansible's.
const mostRepeats = 3

// verification is one Request under way.
type verification struct {
	*session.Session
	Request
	// options are those of each run, and dir is a private folder.
	options session.Options
	dir     string
	consent *consent
	// hosts holds the names in the inventory.
	hosts map[string]bool
	// runs counts the runs so far.
	runs int
}

// Playbooks runs muster, then Ansible, and muster again if they differ. What muster's own runs disagree on,
// such as the time or a random number, says nothing about the engines.
func Playbooks(ctx context.Context, s *session.Session, request Request) (*Report, error) {
	if s.Core == nil {
		return nil, diag.Errorf(diag.Pos{}, "There is no Ansible to compare with.").
			WithHelp("Put your ansible-core on PATH, or set " + content.PythonVariable + " to its Python.")
	}
	dir, err := os.MkdirTemp("", "muster-verify-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	v := &verification{Session: s, Request: request, dir: dir, consent: newConsent(s, request.Yes)}
	if err := v.prepare(ctx); err != nil {
		return nil, err
	}
	first, err := v.musterWithConsent(ctx)
	if err != nil {
		return nil, err
	}
	ansible, err := v.ansible(ctx, first)
	if err != nil {
		return nil, err
	}
	found := compare(&ansible.Run, &first.Run)
	for repeat := 0; repeat < mostRepeats && found.has(false); repeat++ {
		// A small random number may come twice. But tasks that really run are repeated further only if there is a sign of one.
		if repeat > 0 && len(first.ran) > 0 && !found.has(true) {
			break
		}
		s.Console.Note("Running muster again, to tell what varies from run to run.")
		again, err := v.muster(ctx, false)
		if err != nil {
			return nil, err
		}
		found.confirm(compare(&ansible.Run, &again.Run))
	}
	return v.report(found, ansible, first), nil
}

// prepare asks for all that the runs will need: passwords, the answers to prompts, and consent.
func (v *verification) prepare(ctx context.Context) error {
	runner, err := v.Open(ctx, v.Playbooks.Names)
	if err != nil {
		return err
	}
	defer runner.Close()
	if v.options = runner.Again(); v.Config.AllForks {
		v.options.Forks = v.Config.Forks
	}
	v.hosts = map[string]bool{"localhost": true}
	for _, host := range runner.Inventory.Hosts() {
		v.hosts[host.Name] = true
	}
	if err := v.limitToSlice(runner.Inventory); err != nil {
		return err
	}
	return v.consent.foresee(ctx, runner, v.Playbooks.Names)
}

// limitToSlice has both engines take a slice as a limit, since Ansible knows no slices.
func (v *verification) limitToSlice(hosts *inventory.Inventory) error {
	if v.options.Slice.Count == 0 {
		return nil
	}
	chosen, err := hosts.Select([]string{"all"}, "")
	if err != nil {
		return err
	}
	path := filepath.Join(v.dir, "slice")
	v.options.Slice, v.options.Limit = inventory.Slice{}, "@"+path
	return os.WriteFile(path, []byte(strings.Join(inventory.Names(chosen), "\n")+"\n"), 0o600)
}

// musterWithConsent starts again for as long as a run meets tasks that need consent, and gets it.
func (v *verification) musterWithConsent(ctx context.Context) (*musterRun, error) {
	for {
		v.Console.Note("Running muster in check mode.")
		run, err := v.muster(ctx, true)
		if err != nil || len(run.refused) == 0 {
			return run, err
		}
		if err := v.consent.ask(ctx, run.refused); err != nil {
			return nil, err
		}
	}
}

func (v *verification) ansible(ctx context.Context, first *musterRun) (*reference.Outcome, error) {
	options, err := v.nextOptions()
	if err != nil {
		return nil, err
	}
	v.Console.Note("Running ansible-core " + v.Core.Version + " in check mode.")
	return reference.Job{
		Core: v.Core, Options: options, Playbooks: v.Playbooks.Names, Dir: v.dir,
		Allowed: slices.AppendSeq(v.consent.places(), maps.Keys(first.harmless)), AllowAll: v.Yes,
		OnSecret: func(text string) { learnVault(first.bus, text) },
	}.Run(ctx)
}

// learnVault takes the text of a vault, which is a file of variables or else one secret.
func learnVault(bus *event.Bus, text string) {
	data, _ := yaml.Load(&diag.Source{Text: text, Secret: true}, yaml.Options{Warn: func(diag.Warning) {}})
	if variables, ok := data.(*value.Dict); ok {
		bus.AddSecrets(variables)
	} else {
		bus.AddSecret(text)
	}
}

// fileOf names a place's file from the working directory, if it is under that.
func fileOf(s *session.Session, place trace.Place) string {
	here, _ := s.Config.Process.Abs("")
	relative, err := filepath.Rel(trace.Places{}.At(here, 0).Path, place.Path)
	if err != nil || !filepath.IsLocal(relative) {
		return place.Path
	}
	return relative
}
