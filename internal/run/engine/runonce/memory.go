package runonce

import (
	"context"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/playbook"
	"muster/internal/project/vars"
	"muster/internal/run/engine/staging"
	"muster/internal/run/event"
	"muster/internal/run/journal"
)

// Memory makes several plays count as one batch for run_once. With Encode and Decode they may be those of several commands.
type Memory struct {
	// Hosts are those of all the plays, so that a file can be kept from one that has yet to come.
	Hosts []staging.Host
	// Alike are task files, relative to a play's folder, of which a host runs only one. What several of them include counts once.
	Alike []string
	// Save, if set, is called whenever there is more to Encode, with the host that has run a task.
	Save func(ctx context.Context, host string)

	runs []*run
}

// run is a task that has succeeded for one variant. Its exported fields are stored.
type run struct {
	Key  string       `json:"key"`
	Host staging.Host `json:"host"`
	Like likeness     `json:"like"`
	// Within has the keys of the run_once includes around the task. ForAll says that the task is run_once itself.
	Within []string `json:"within,omitempty"`
	ForAll bool     `json:"for_all,omitempty"`
	// Undone marks the result of a task that was skipped or has failed, which is kept for the hosts that pass its include.
	Undone bool `json:"undone,omitempty"`
	// Partial says that some items of the loop were skipped.
	Partial bool `json:"partial,omitempty"`
	Changed bool `json:"changed,omitempty"`
	// Harmless says that the task may be repeated, and Passing that it has to be in another command.
	Harmless bool `json:"harmless,omitempty"`
	Passing  bool `json:"passing,omitempty"`
	// Marks say in what the task follows from its host.
	Marks value.Marks `json:"marks,omitempty"`
	// Dir is the play's folder, and Files are what the task has made or looked at.
	Dir   string  `json:"dir"`
	Files []*file `json:"files,omitempty"`
	// Result is a packed result. Trimmed says that its larger values were left out.
	Result  journal.Packed `json:"result,omitempty"`
	Trimmed bool           `json:"trimmed,omitempty"`
	Secrets []event.Lesson `json:"secrets,omitempty"`

	// earlier says that another command ran the task. met says that its own host has come to it since, and adopted that the ledger knows.
	earlier, met, adopted bool
}

func (m *Memory) runsOf(key string) (runs []*run) {
	for _, r := range m.runs {
		if r.Key == key && !r.Undone {
			runs = append(runs, r)
		}
	}
	return runs
}

// enter adds a run, in place of the one that it has redone, if any.
func (m *Memory) enter(r, redone *run) {
	if i := slices.IndexFunc(m.runs, func(old *run) bool { return old == redone || old.Key == r.Key && old.Undone }); i >= 0 {
		m.runs[i] = r
	} else {
		m.runs = append(m.runs, r)
	}
}

func (m *Memory) save(ctx context.Context, host string) {
	if m.Save != nil && host != "" {
		m.Save(context.WithoutCancel(ctx), host)
	}
}

// Pass is one batch's use of a Memory.
type Pass struct {
	*Memory
	planner *Planner
	dir     string
	// visits counts how often each host has come to each place.
	visits map[visit]int
	// got has the runs that stand for each host, and own those that this batch has had itself.
	got map[*vars.Host][]*run
	own []*run
	// varied has the variables that tasks which may be repeated have set.
	varied map[string]bool
}

type visit struct {
	host  *vars.Host
	place string
}

// Begin starts a batch of the play in a folder.
func (m *Memory) Begin(planner *Planner, dir string) *Pass {
	return &Pass{Memory: m, planner: planner, dir: dir, visits: map[visit]int{}, got: map[*vars.Host][]*run{}, varied: map[string]bool{}}
}

// Way is what a task does not know itself of how hosts have come to it.
type Way struct {
	// Flush is the task that has the handlers run.
	Flush *playbook.Task

	includes []string
	forOne   bool
}

// IsForOne reports whether a run_once include has led here, so that one host runs the tasks for all.
func (w Way) IsForOne() bool { return w.forOne }

// key knows a task by where it is written, the includes on the way, and what those were given. All else may differ between plays.
func (p *Pass) key(t *playbook.Task, way Way, hosts []*vars.Host) string {
	sites, given := t.Way()
	if way.Flush != nil {
		flushSites, flushGiven := way.Flush.Way()
		sites, given = slices.Concat(sites, flushSites, []diag.Pos{way.Flush.Pos}), append(given, flushGiven...)
	}
	place := []string{t.Pos.String()}
	// The plays may have different revisions of a file.
	if t.Pos.IsValid() {
		place = append(place, t.Pos.Src.Text)
	}
	for _, site := range sites {
		if file, _ := filepath.Rel(p.dir, site.Path()); site.IsValid() && !slices.Contains(p.Alike, file) {
			place = append(place, site.String())
		}
	}
	for _, variables := range given {
		place = append(place, value.Repr(variables))
	}
	digest, visits := p.digest(place...), 0
	for _, h := range hosts {
		p.visits[visit{h, digest}]++
		visits = max(visits, p.visits[visit{h, digest}])
	}
	return fmt.Sprintf("%s#%d", digest, visits)
}

// digest leaves out the play's folder, which each command chooses anew.
func (p *Pass) digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.ReplaceAll(strings.Join(texts, "\x00"), p.dir, "")))
	return base64.RawStdEncoding.EncodeToString(sum[:12])
}
