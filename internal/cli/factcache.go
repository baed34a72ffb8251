package cli

import (
	"fmt"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/vars"
)

// factCache returns nil when facts last only as long as the run.
func (w *workspace) factCache() (vars.FactCache, error) {
	c := w.config
	switch fqcn.Short(c.FactCaching) {
	case "memory":
		return nil, nil
	case "jsonfile":
		if c.FactCachingConnection == "" {
			w.bus.Warn(diag.Warning{Msg: "The jsonfile fact cache is not used, since fact_caching_connection does not name its folder."})
			return nil, nil
		}
		timeout := time.Duration(c.FactCachingTimeout) * time.Second
		return vars.JSONFile{Dir: c.FactCachingConnection, Prefix: c.FactCachingPrefix, Timeout: timeout, Plain: w.profile.PlainFactCache}, nil
	}
	return w.python.FactCache(c.FactCaching)
}

// cachedFacts gives the constructed inventory plugin a host's facts. A fault in the cache is reported when a play reads it.
func (w *workspace) cachedFacts(host string) *value.Dict {
	if w.facts == nil {
		return nil
	}
	facts, _ := w.facts.Load(host)
	return value.Mark(facts.Copy(), value.Unsafe).(*value.Dict)
}

func (w *workspace) flushFacts() error {
	if w.facts == nil {
		return nil
	}
	for _, host := range append(inventory.Names(w.inventory.Hosts()), "localhost") {
		if err := w.facts.Delete(host); err != nil {
			return fmt.Errorf("cannot flush the cached facts of %s: %w", host, err)
		}
	}
	return nil
}
