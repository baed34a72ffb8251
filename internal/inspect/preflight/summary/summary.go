// Package summary reports on a survey, as text or as JSON.
package summary

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/artifact/store"
	"muster/internal/base/credential"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/inspect/preflight"
	"muster/internal/run/engine/executor"
	"muster/internal/run/engine/rehearsal"
	"muster/internal/run/event"
)

const (
	version       = 1
	hiddenByNoLog = "(hidden by no_log)"
)

// Report is the document that the JSON output holds.
type Report struct {
	Version int `json:"version"`
	// Result is one of the constants below.
	Result    string         `json:"result"`
	Artifacts []*Artifact    `json:"artifacts"`
	Gaps      []*Gap         `json:"gaps"`
	RunOnce   []RunOnce      `json:"run_once"`
	Foreign   []*ForeignPull `json:"foreign_pulls"`
	// Needs are listed when there is a bundle.
	Needs []*Need `json:"needs_network,omitempty"`
}

// The results. Passed says that all was verified. Doubtful is Inconclusive under strict, where that stops a run.
const (
	Passed       = "passed"
	Failed       = "failed"
	Inconclusive = "inconclusive"
	Doubtful     = "doubtful"
)

// Artifact is one reference on one platform.
type Artifact struct {
	Kind      store.Kind `json:"kind"`
	Reference string     `json:"reference"`
	// NamedBy is set where no_log hides the reference.
	NamedBy  string            `json:"named_by,omitempty"`
	Platform string            `json:"platform,omitempty"`
	Verdict  preflight.Verdict `json:"verdict"`
	Blocks   bool              `json:"blocks"`
	Reason   string            `json:"reason,omitempty"`
	Detail   string            `json:"detail,omitempty"`
	WaitsOn  *Place            `json:"waits_on,omitempty"`
	Digest   string            `json:"digest,omitempty"`

	NearestTags []string `json:"nearest_tags,omitempty"`
	Platforms   []string `json:"available_platforms,omitempty"`
	Uses        []*Use   `json:"uses"`
}

// Place is a task, or something else that has a name and a position.
type Place struct {
	Task string `json:"task"`
	At   string `json:"at,omitempty"`
}

// Use is a task that asks for an artifact.
type Use struct {
	Place
	Hosts []string `json:"hosts"`
	// PossibleAfter is what decides whether the task fetches the artifact. It is nil for one that will.
	PossibleAfter *Place     `json:"possible_after,omitempty"`
	Tolerated     bool       `json:"tolerated,omitempty"`
	Variables     []Variable `json:"variables,omitempty"`
}

// Variable is one that went into a reference, on the first of the hosts.
type Variable struct {
	Name   string `json:"name"`
	Value  string `json:"value"`
	Source string `json:"source"`
	At     string `json:"at,omitempty"`
}

// Gap is a place that preflight could not see past.
type Gap struct {
	Place
	Hosts   []string `json:"hosts,omitempty"`
	What    string   `json:"what"`
	WaitsOn *Place   `json:"waits_on,omitempty"`
	Error   string   `json:"error,omitempty"`
	// Module is one that muster does not know, and that may fetch something.
	Module string `json:"module,omitempty"`
}

// RunOnce is a run_once task that has variants.
type RunOnce struct {
	Place
	Mode     string `json:"mode"`
	Variants string `json:"variants"`
}

// ForeignPull is a task in which a delegate pulls images for another platform than that of the task's hosts.
type ForeignPull struct {
	Place
	Delegate     string   `json:"delegate"`
	Platform     string   `json:"platform"`
	Images       []string `json:"images"`
	Hosts        []string `json:"hosts"`
	HostPlatform string   `json:"host_platform"`
}

// builder takes the secrets out of all that it copies.
type builder struct {
	mask   func(string) string
	dir    string
	strict bool
}

// New groups the wants of a survey that has been checked. mask removes secrets from text.
func New(survey *preflight.Survey, strict bool, mask func(string) string) *Report {
	dir, _ := os.Getwd() // without it, paths stay absolute
	b := builder{func(text string) string { return credential.MaskText(mask(text)) }, dir, strict}
	r := &Report{Version: version, Result: Passed, Artifacts: b.artifacts(survey.Wants), Gaps: b.gaps(survey.Gaps), RunOnce: []RunOnce{}, Foreign: b.foreignPulls(survey.Foreign)}
	failed := slices.ContainsFunc(survey.Wants, func(w *preflight.Want) bool { return w.Blocks(false) })
	if survey.Pinned {
		r.Needs = b.needs(survey, r.Gaps)
		failed = failed || slices.ContainsFunc(r.Needs, func(n *Need) bool { return n.Blocks })
	}
	for _, v := range survey.Variants {
		r.RunOnce = append(r.RunOnce, RunOnce{b.place(v.Task, v.Pos), v.Mode, b.mask(v.Description)})
		failed = failed || v.Mode == executor.RunOnceStrict
	}
	switch {
	case failed:
		r.Result = Failed
	case len(r.Gaps)+len(r.Foreign) == 0 && (len(r.Needs) == 0 || !survey.Offline) && !slices.ContainsFunc(survey.Wants, func(w *preflight.Want) bool { return !w.Verified() }):
	case strict:
		r.Result = Doubtful
	default:
		r.Result = Inconclusive
	}
	return r
}

func (b builder) at(pos diag.Pos) string {
	if !pos.IsValid() {
		return ""
	}
	return strings.TrimPrefix(pos.FileLine(), b.dir+string(filepath.Separator))
}

func (b builder) place(name string, pos diag.Pos) Place { return Place{b.mask(name), b.at(pos)} }

func (b builder) awaited(unknown *value.Unknown) *Place {
	if unknown == nil {
		return nil
	}
	return new(b.place(unknown.Task, unknown.Pos))
}

func (b builder) artifacts(wants []*preflight.Want) []*Artifact {
	type key struct {
		ref     store.Ref
		verdict preflight.Verdict
		reason  string
		awaits  value.Unknown
		private bool
	}
	artifacts, byKey := []*Artifact{}, map[key]*Artifact{}
	for _, w := range wants {
		o := w.Outcome
		k := key{store.Ref{Kind: w.Kind, Reference: w.Reference, Platform: cmp.Or(w.Platform, w.HostPlatform)}, o.Verdict, o.Reason, *cmp.Or(o.Awaits, &value.Unknown{}), w.Private()}
		a := byKey[k]
		if a == nil {
			a = &Artifact{
				Kind: w.Kind, Reference: b.reference(w), Platform: k.ref.Platform, Verdict: o.Verdict, Reason: o.Reason, Detail: b.text(w, o.Detail),
				WaitsOn: b.awaited(o.Awaits), Digest: o.Digest, NearestTags: o.NearestTags, Platforms: o.Platforms,
			}
			byKey[k], artifacts = a, append(artifacts, a)
		}
		if w.Private() && a.NamedBy == "" {
			a.NamedBy = b.mask(w.Holder)
		}
		a.Blocks = a.Blocks || w.Blocks(b.strict)
		b.addUse(a, w)
	}
	slices.SortStableFunc(artifacts, func(x, y *Artifact) int {
		return cmp.Or(cmp.Compare(x.Platform, y.Platform), cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Reference, y.Reference))
	})
	return artifacts
}

// reference returns a want's reference without its secrets. Under no_log, only the server is left of an address.
func (b builder) reference(w *preflight.Want) string {
	shown := w.Secrets.After(b.mask)(credential.MaskURL(w.Reference))
	if !w.Private() {
		return shown
	}
	if address, err := url.Parse(w.Reference); err == nil && address.Host != "" {
		return w.Secrets.After(b.mask)(address.Scheme+"://"+address.Host) + "/" + event.Mask
	}
	return event.Mask
}

// text masks what is said about a want. Of the causes under no_log, only a server's status is sure to hold no address.
func (b builder) text(w *preflight.Want, text string) string {
	if w.Private() && text != "" && !strings.HasPrefix(text, "HTTP Error") {
		return hiddenByNoLog
	}
	return w.Secrets.After(b.mask)(strings.ReplaceAll(text, w.Reference, b.reference(w)))
}

func (b builder) addUse(a *Artifact, w *preflight.Want) {
	place, possible := b.place(w.Task.Name, w.Task.Pos), b.awaited(w.Condition)
	i := slices.IndexFunc(a.Uses, func(u *Use) bool {
		return u.At == place.At && (u.PossibleAfter == nil) == (possible == nil) && u.Tolerated == w.Tolerated
	})
	if i < 0 {
		use := &Use{Place: place, PossibleAfter: possible, Tolerated: w.Tolerated}
		for _, v := range w.Variables {
			shown := b.mask(v.Value)
			plain := v.Plain && w.Private() && w.Secrets.After(b.mask)(credential.MaskURL(w.Reference)) == w.Reference
			if (w.NoLog || strings.Contains(w.Reference, v.Value)) && !strings.Contains(a.Reference, shown) && !plain {
				shown = event.Mask
			}
			use.Variables = append(use.Variables, Variable{v.Name, shown, v.Source, b.at(v.Pos)})
		}
		i, a.Uses = len(a.Uses), append(a.Uses, use)
	}
	// The wants of one host come together.
	if hosts := a.Uses[i].Hosts; len(hosts) == 0 || hosts[len(hosts)-1] != w.Host {
		a.Uses[i].Hosts = append(hosts, w.Host)
	}
}

func (b builder) gaps(found []rehearsal.Gap) []*Gap {
	gaps, byKey := []*Gap{}, map[[3]string]*Gap{}
	for _, g := range found {
		gap := &Gap{Place: b.place(g.Task, g.Pos), What: g.What, WaitsOn: b.awaited(g.Awaits), Module: g.Module}
		if g.Err != nil && g.NoLog {
			gap.Error = hiddenByNoLog
		} else if g.Err != nil {
			gap.Error = b.mask(g.Err.Error())
		}
		key := [3]string{gap.At, gap.What, gap.Error + gap.Module}
		if byKey[key] == nil {
			byKey[key], gaps = gap, append(gaps, gap)
		}
		byKey[key].Hosts = append(byKey[key].Hosts, g.Hosts...)
	}
	for _, gap := range gaps {
		slices.Sort(gap.Hosts)
		gap.Hosts = slices.Compact(gap.Hosts)
	}
	slices.SortStableFunc(gaps, func(x, y *Gap) int { return cmp.Or(cmp.Compare(x.At, y.At), slices.Compare(x.Hosts, y.Hosts)) })
	return gaps
}

func (b builder) foreignPulls(found []preflight.ForeignPull) []*ForeignPull {
	pulls, byKey := []*ForeignPull{}, map[[4]string]*ForeignPull{}
	for _, f := range found {
		place := b.place(f.Task.Name, f.Task.Pos)
		key := [4]string{place.At, f.Delegate, f.Platform, f.HostPlatform}
		if byKey[key] == nil {
			byKey[key] = &ForeignPull{Place: place, Delegate: f.Delegate, Platform: f.Platform, HostPlatform: f.HostPlatform}
			pulls = append(pulls, byKey[key])
		}
		byKey[key].Images, byKey[key].Hosts = append(byKey[key].Images, b.reference(f.Want)), append(byKey[key].Hosts, f.Hosts...)
	}
	for _, p := range pulls {
		p.Images, p.Hosts = slices.Compact(slices.Sorted(slices.Values(p.Images))), slices.Compact(slices.Sorted(slices.Values(p.Hosts)))
	}
	slices.SortStableFunc(pulls, func(x, y *ForeignPull) int { return cmp.Or(cmp.Compare(x.At, y.At), slices.Compare(x.Hosts, y.Hosts)) })
	return pulls
}
