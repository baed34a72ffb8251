package bridge

import (
	"context"
	"sync"

	"muster/internal/base/value"
)

// FactCache is a Python cache plugin. One worker serves it, because such a plugin keeps state.
type FactCache struct {
	bridge *Bridge
	plugin string

	mu     sync.Mutex
	worker *worker
}

// FactCache returns the named cache plugin, which is loaded on first use.
func (b *Bridge) FactCache(plugin string) (*FactCache, error) {
	return &FactCache{bridge: b, plugin: plugin}, b.needCore("the cache plugin '" + plugin + "'")
}

// Load returns a host's facts, or nil.
func (f *FactCache) Load(host string) (*value.Dict, error) {
	result, err := f.use("get", host, nil)
	if facts, ok := result.(*value.Dict); ok {
		return value.Mark(facts, value.Unsafe).(*value.Dict), nil
	}
	return nil, err
}

// Save replaces a host's facts.
func (f *FactCache) Save(host string, facts *value.Dict) error {
	_, err := f.use("set", host, facts)
	return err
}

// Delete forgets a host's facts.
func (f *FactCache) Delete(host string) error {
	_, err := f.use("delete", host, nil)
	return err
}

func (f *FactCache) use(operation, host string, facts *value.Dict) (_ value.Value, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	ctx := context.Background()
	if f.worker == nil || f.worker.ended {
		if f.worker, err = f.bridge.hire(ctx); err != nil {
			return nil, err
		}
	}
	params := map[string]any{"plugin": f.plugin, "operation": operation, "host": host, "facts": facts}
	return f.bridge.newCall(nil).runOn(ctx, f.worker, "cache", params)
}
