package engine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/py"
	"muster/internal/run/event"
)

func (e *Engine) recap() event.Recap {
	recap := event.Recap{Custom: value.Mark(e.stats.byOwner, 0).(*value.Dict)}
	recap.BytesFetched, recap.BytesSent = e.env.Artifacts.Bytes()
	for _, h := range e.fleet.hosts {
		if h.stats != (event.Stats{Host: h.name}) {
			recap.Hosts = append(recap.Hosts, h.stats)
		}
	}
	return recap
}

func (e *Engine) writeRetryFile(playbookPath string) {
	var names []string
	for _, h := range e.fleet.hosts {
		if e.env.Config.RetryFilesEnabled && (h.failed || h.unreachable) {
			names = append(names, h.name+"\n")
		}
	}
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	dir, name := filepath.Split(playbookPath)
	if e.env.Config.RetryFilesSavePath != "" {
		dir = e.env.Config.RetryFilesSavePath
	}
	path, err := filepath.Abs(filepath.Join(dir, strings.TrimSuffix(name, filepath.Ext(name))+".retry"))
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = os.WriteFile(path, []byte(strings.Join(names, "")), 0o666)
	}
	if err != nil {
		e.env.Warnf(diag.Pos{}, "Could not create retry file '%s': %v", path, err)
		return
	}
	e.env.Bus.Emit(event.Message{Text: "\tto retry, use: --limit @" + path + "\n"})
}

// customStats holds what set_stats has set, by host or under _run.
type customStats struct{ byOwner *value.Dict }

// add takes the ansible_stats of a result that is for these hosts.
func (c customStats) add(stats *value.Dict, hosts []*vars.Host) {
	if stats.Dict("data").Len() == 0 {
		return
	}
	if stats.Has("per_host") && !stats.Flag("per_host") {
		c.addFor("_run", stats)
		return
	}
	for _, h := range hosts {
		c.addFor(h.Name, stats)
	}
}

func (c customStats) addFor(owner string, stats *value.Dict) {
	own := c.byOwner.Dict(owner).Copy()
	for name, v := range stats.Dict("data").Fields() {
		if old, ok := own.Get(name); ok && stats.Flag("aggregate") {
			v = aggregate(old, v)
		}
		own.Set(name, v)
	}
	c.byOwner.Set(owner, own)
}

// aggregate adds to a custom statistic. A value of another type is dropped.
func aggregate(old, more value.Value) value.Value {
	if old.TypeName() != more.TypeName() {
		return old
	}
	if dict, ok := old.(*value.Dict); ok {
		return value.Merge(dict, more.(*value.Dict))
	}
	if sum, err := py.Binary("+", old, more); err == nil {
		return sum
	}
	return old
}
