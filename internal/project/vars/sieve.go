package vars

import (
	"slices"
	"strings"

	"muster/internal/base/value"
)

// sievedPrefix starts the name of every connection setting.
const sievedPrefix = "ansible_"

// Sieve tells quickly that a scope lacks an ansible_* variable. Each task asks for some forty, of which few are set,
// and most layers have none. It is for one such round of questions.
type Sieve struct {
	// scope is nil if nothing can be told.
	scope  *Scope
	layers []*value.Dict
}

// NewSieve notes the layers of scope that may have such a variable.
func NewSieve(scope value.Scope) Sieve {
	sieve := Sieve{layers: make([]*value.Dict, 0, 8)}
	note := func(_ string, vars *value.Dict) bool {
		if vars.MayHavePrefix(sievedPrefix) {
			sieve.layers = append(sieve.layers, vars)
		}
		return true
	}
	for overlay, ok := scope.(*Overlay); ok; overlay, ok = scope.(*Overlay) {
		note("", overlay.Vars)
		scope = overlay.Under
	}
	if s, ok := scope.(*Scope); ok && s.host != nil {
		if static := s.inventoryVars(); static.err == nil {
			s.walk(static, false, note)
			sieve.scope = s
		}
	}
	return sieve
}

// Lacks reports whether a look-up is sure to find nothing.
func (s Sieve) Lacks(name string) bool {
	if s.scope == nil || !strings.HasPrefix(name, sievedPrefix) || s.scope.magic(name) != nil {
		return false
	}
	s.scope.host.mu.RLock()
	defer s.scope.host.mu.RUnlock()
	return !slices.ContainsFunc(s.layers, func(vars *value.Dict) bool { return vars.Has(name) })
}
