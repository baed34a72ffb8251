package cli

import (
	"time"

	"muster/internal/diag"
	"muster/internal/playbook"
	"muster/internal/vars"
)

// factCache returns nil when facts last only as long as the run.
func (w *workspace) factCache() (vars.FactCache, error) {
	c := w.config
	switch playbook.BuiltinName(c.FactCaching) {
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
