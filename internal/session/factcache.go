package session

import (
	"fmt"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/project/vars"
	"muster/internal/run/engine/resume"
	"muster/internal/run/journal"
)

// factCache returns nil when facts last only as long as the run.
func (p *Project) factCache() (vars.FactCache, error) {
	c := p.Config
	switch fqcn.Short(c.FactCaching) {
	case "memory":
		return nil, nil
	case "jsonfile":
		if c.FactCachingConnection == "" {
			p.Bus.Warn(diag.Warning{Msg: "The jsonfile fact cache is not used, since fact_caching_connection does not name its folder."})
			return nil, nil
		}
		timeout := time.Duration(c.FactCachingTimeout) * time.Second
		return vars.JSONFile{Dir: c.FactCachingConnection, Prefix: c.FactCachingPrefix, Timeout: timeout, Plain: p.Profile.PlainFactCache || !c.FactCachingMetadata}, nil
	}
	return p.python.FactCache(c.FactCaching)
}

// cachedFacts gives the constructed inventory plugin a host's facts. A fault in the cache is reported when a play reads it.
func (p *Project) cachedFacts(host string) *value.Dict {
	if p.facts == nil {
		return nil
	}
	facts, _ := p.facts.Load(host)
	return value.Mark(facts.Copy(), value.Unsafe).(*value.Dict)
}

// FlushFacts forgets the cached facts of every host, if the options ask for that.
func (p *Project) FlushFacts() error {
	if p.facts == nil || !p.options.FlushCache {
		return nil
	}
	for _, host := range append(inventory.Names(p.Inventory.Hosts()), "localhost") {
		if err := p.facts.Delete(host); err != nil {
			return fmt.Errorf("cannot flush the cached facts of %s: %w", host, err)
		}
	}
	return nil
}

// journaledCache gives a resumed run the cached facts that the first run began with, and not those that it has left.
type journaledCache struct {
	vars.FactCache
	past *journal.Past
	walk *resume.Walk
	// reviewing keeps the cache as it is.
	reviewing bool
}

func (c journaledCache) Load(host string) (*value.Dict, error) {
	if c.past != nil {
		if facts, asked := c.past.CachedFacts(host); asked {
			return facts, nil
		}
	}
	facts, err := c.FactCache.Load(host)
	if c.walk.Journal != nil {
		c.walk.Journal.Writer.CachedFacts(host, facts)
	}
	return facts, err
}

func (c journaledCache) Save(host string, facts *value.Dict) error {
	if c.reviewing {
		return nil
	}
	return c.FactCache.Save(host, facts)
}

func (c journaledCache) Delete(host string) error {
	if c.reviewing {
		return nil
	}
	return c.FactCache.Delete(host)
}
