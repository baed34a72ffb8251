package apt

import (
	"context"

	"muster/internal/host/module"
)

// The libraries that Ansible's modules need, and install when they are missing. The native modules use neither, but
// install them too: playbooks count on the package lists that this fetches, and other modules on the libraries.
const (
	aptLibrary    = "python3-apt"
	deb822Library = "python3-debian"
)

// lacks is false of a host without the system's Python, which is not to gain one.
func (db database) lacks(library string) bool {
	return db.find("python3").installed() && !db.find(library).installed()
}

// provide installs a library, if the host lacks it. A failure to install it is only a warning.
func (db database) provide(ctx context.Context, s *supply, library string, update bool, options ...string) error {
	h := s.host
	if h.Check || !db.lacks(library) {
		return nil
	}
	if err := h.NeedFork(); err != nil {
		return err
	}
	var err error
	if update {
		h.Warn("Updating cache and auto-installing missing dependency: %s", library)
		_, err = succeeded(s.update(ctx))
	} else {
		h.Warn("Auto-installing missing dependency without updating cache: %s", library)
	}
	if err == nil {
		_, err = succeeded(s.run(ctx, append([]string{"apt-get", "install", "-y", library}, options...)...))
	}
	if err != nil {
		h.Warn("Going on without %s: %v", library, err)
	}
	return nil
}

// providing returns a plan that starts by installing a library.
func providing(ctx context.Context, h *module.Host, library string, plan module.Plan) module.Plan {
	db, _ := readDatabase() // without dpkg there is nothing to install with
	if s, err := openSupply(ctx, h, db); err == nil && !db.lacks(library) && !s.terms.Adds {
		return plan
	}
	rest := plan.Apply
	plan.Apply = func(ctx context.Context, result *module.Result) error {
		err := withSupply(ctx, h, db, func(s *supply) error {
			if err := db.provide(ctx, s, library, true); err != nil {
				return err
			}
			return s.record(ctx, db, []string{library})
		})
		if err != nil || rest == nil {
			return err
		}
		return rest(ctx, result)
	}
	return plan
}
