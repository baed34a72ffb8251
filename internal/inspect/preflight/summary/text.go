package summary

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/artifact/store"
	"muster/internal/inspect/preflight"
	"muster/internal/record/report"
	"muster/internal/run/engine/executor"
)

const (
	shownHosts = 10
	shownTasks = 3
)

// Listing returns one line for each artifact, under a heading for each platform.
func (r *Report) Listing() string {
	var out strings.Builder
	width := len(store.Image)
	for _, a := range r.Artifacts {
		width = max(width, len(a.Kind))
	}
	for i, a := range r.Artifacts {
		if i == 0 || a.Platform != r.Artifacts[i-1].Platform {
			fmt.Fprintf(&out, "\n%s\n", cmp.Or(a.Platform, "platform not known"))
		}
		note := ""
		if !slices.ContainsFunc(a.Uses, func(u *Use) bool { return u.PossibleAfter == nil }) {
			note = "  (possible)"
		}
		fmt.Fprintf(&out, "  %-21s %-*s %s%s\n", a.Verdict, width, a.Kind, a.name(), note)
	}
	if out.Len() == 0 {
		return ""
	}
	return out.String()[1:] + "\n"
}

// Problems returns all that needs attention. What blocks comes last, where it is seen.
func (r *Report) Problems() string {
	var out strings.Builder
	modules := r.unknownModules()
	for _, module := range slices.Sorted(maps.Keys(modules)) {
		writeModule(&out, module, modules[module])
	}
	for _, g := range r.Gaps {
		if g.Module == "" {
			g.write(&out)
		}
	}
	for _, once := range r.RunOnce {
		fmt.Fprintf(&out, "%s: the run_once task %s has %s\n\n", severity(once.Mode == executor.RunOnceStrict), once.Place, once.Variants)
	}
	for _, pull := range r.Foreign {
		pull.write(&out)
	}
	for _, blocking := range []bool{false, true} {
		for _, a := range r.Artifacts {
			if a.Blocks == blocking && a.Verdict != preflight.Found && a.Verdict != preflight.Made {
				a.write(&out)
			}
		}
	}
	return out.String() + r.NeedsText()
}

func severity(blocks bool) string {
	if blocks {
		return "error"
	}
	return "warning"
}

func (p Place) String() string {
	if p.At == "" {
		return `"` + p.Task + `"`
	}
	return fmt.Sprintf(`"%s" (%s)`, oneLine(p.Task), p.At)
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func field(out *strings.Builder, name, text string) {
	if text != "" {
		fmt.Fprintf(out, "  %-13s %s\n", name+":", oneLine(text))
	}
}

// unknownModules returns the gaps of each module that muster does not know.
func (r *Report) unknownModules() map[string][]*Gap {
	modules := map[string][]*Gap{}
	for _, g := range r.Gaps {
		if g.Module != "" {
			modules[g.Module] = append(modules[g.Module], g)
		}
	}
	return modules
}

func writeModule(out *strings.Builder, module string, gaps []*Gap) {
	fmt.Fprintf(out, "warning: muster cannot tell what the module %s fetches\n", module)
	for _, g := range gaps[:min(shownTasks, len(gaps))] {
		field(out, "task", g.Place.String())
	}
	if more := len(gaps) - shownTasks; more > 0 {
		field(out, "and", report.Count(more, "more task"))
	}
	out.WriteByte('\n')
}

func (g *Gap) write(out *strings.Builder) {
	fmt.Fprintf(out, "warning: cannot see past %s\n", g.Place)
	if g.WaitsOn != nil {
		field(out, g.What, "waits on "+g.WaitsOn.String())
	}
	field(out, g.What, g.Error)
	field(out, "hosts", hostList(g.Hosts))
	out.WriteByte('\n')
}

func (p *ForeignPull) write(out *strings.Builder) {
	fmt.Fprintf(out, "warning: %s pulls %s for %s, in a task of hosts that are %s\n", p.Delegate, report.Count(len(p.Images), "image"), p.Platform, p.HostPlatform)
	for _, image := range p.Images {
		field(out, "image", image)
	}
	field(out, "task", p.Place.String())
	field(out, "hosts", hostList(p.Hosts))
	field(out, "next step", "if the hosts get what is pulled, pull once for each platform and name that; if not, name the delegate's")
	out.WriteByte('\n')
}

func (a *Artifact) name() string {
	if a.NamedBy != "" {
		return oneLine(a.Reference + " (" + a.NamedBy + ")")
	}
	return oneLine(a.Reference)
}

func (a *Artifact) write(out *strings.Builder) {
	verdict := string(a.Verdict)
	if a.Reason != "" {
		verdict += " (" + a.Reason + ")"
	}
	fmt.Fprintf(out, "%s: %s: %s %s\n", severity(a.Blocks), verdict, a.Kind, a.name())
	field(out, "platform", a.Platform)
	field(out, "cause", a.Detail)
	if a.WaitsOn != nil {
		field(out, "waits on", a.WaitsOn.String())
	}
	if a.Kind == store.Package {
		field(out, "versions", strings.Join(a.NearestTags, ", "))
	} else {
		field(out, "nearest tags", strings.Join(a.NearestTags, ", "))
	}
	field(out, "exists for", strings.Join(a.Platforms, ", "))
	for i, u := range a.Uses {
		if i > 0 && !a.Verdict.Definite() && !a.Blocks {
			break
		}
		field(out, "task", u.Place.String())
		field(out, "hosts", hostList(u.Hosts))
		if u.PossibleAfter != nil {
			field(out, "possible", "it depends on "+u.PossibleAfter.String())
		}
		if u.Tolerated {
			field(out, "tolerated", "the run goes on if this fails")
		}
		for _, v := range u.Variables {
			if a.Verdict.Definite() || a.Blocks {
				field(out, "variable", fmt.Sprintf("%s = %s (%s)", v.Name, v.Value, strings.TrimSuffix(v.Source+", "+v.At, ", ")))
			}
		}
	}
	out.WriteByte('\n')
}

func hostList(hosts []string) string {
	if more := len(hosts) - shownHosts; more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(hosts[:shownHosts], ", "), more)
	}
	return strings.Join(hosts, ", ")
}

// Conclusion returns the last line, without its end.
func (r *Report) Conclusion() string {
	var counts []string
	for _, verdict := range []preflight.Verdict{preflight.Found, preflight.Made, preflight.Missing, preflight.WrongPlatform, preflight.Unverified, preflight.Unknown} {
		if n := len(slices.DeleteFunc(slices.Clone(r.Artifacts), func(a *Artifact) bool { return a.Verdict != verdict })); n > 0 {
			counts = append(counts, fmt.Sprintf("%d %s", n, verdict))
		}
	}
	if len(r.Gaps) > 0 {
		counts = append(counts, report.Count(len(r.Gaps), "gap"))
	}
	if len(r.Needs) > 0 {
		counts = append(counts, report.Count(len(r.Needs), "task")+" in need of a network")
	}
	if len(r.Foreign) > 0 {
		counts = append(counts, report.Count(len(r.Foreign), "pull")+" for another platform")
	}
	if len(counts) == 0 {
		counts = []string{"no artifacts"}
	}
	start := map[string]string{
		Passed: "Preflight passed", Failed: "Preflight failed", Inconclusive: "Preflight is inconclusive", Doubtful: "Preflight is strict, and inconclusive",
	}[r.Result]
	return start + ": " + strings.Join(counts, ", ") + "."
}
