package app

import (
	"maps"
	"slices"

	"muster/internal/base/credential"
)

// announceSecrets includes the values that a plan replaces, which a step's diff would show, and those of related applications.
func (p *planner) announceSecrets() {
	secrets := map[string]bool{}
	for _, s := range []*stack{p.found, p.planned} {
		for _, d := range s.applications {
			for _, u := range d.units {
				if u.addSecrets(secrets); u.Address.Secret {
					secrets[u.Address.Text] = true
				}
			}
		}
	}
	for _, text := range slices.Sorted(maps.Keys(secrets)) {
		p.OnSecret(text)
	}
}

func (r *Record) addSecrets(secrets map[string]bool) {
	for _, s := range append(r.Setups(), &r.Goal.Setup) {
		for name, text := range s.Config {
			if slices.Contains(s.Secrets, name) || credential.Name(name) {
				secrets[text] = true
			}
		}
	}
	all := slices.AppendSeq(slices.Collect(maps.Values(r.Data)), maps.Values(r.Seen.Data))
	for _, members := range r.Seen.Relations {
		for _, m := range members {
			all = append(all, m.Data)
		}
	}
	for _, data := range all {
		for _, text := range data.Secrets {
			secrets[text] = true
		}
	}
}
