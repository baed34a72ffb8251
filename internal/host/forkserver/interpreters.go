package forkserver

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"

	"muster/internal/host/filestamp"
)

// maxInterpreters bounds the idle warm Pythons of one agent, for loops whose every item has its own environment.
const maxInterpreters = 6

// bootstrap imports from the folder in its argument instead of the working one, and leaves neither on the path.
const bootstrap = `import sys
sys.path[:] = [sys.argv[1]] + [path for path in sys.path if path not in ("", ".")]
from muster_host.modules import main
del sys.path[0]
main()`

// launch is everything that a warm Python cannot change once it has started.
type launch struct {
	interpreter, family string
	env                 []string
}

// splitEnv separates the variables that take effect as Python starts from those that a fork can set.
func splitEnv(env []string) (startup, rest []string) {
	rest = []string{}
	for _, entry := range env {
		if slices.ContainsFunc([]string{"PYTHON", "LD_", "DYLD_", "LC_", "LANG", "OPENSSL_", "PYENV_", "HOME=", "PATH="},
			func(prefix string) bool { return strings.HasPrefix(entry, prefix) }) {
			startup = append(startup, entry)
		} else {
			rest = append(rest, entry)
		}
	}
	return startup, rest
}

// interpreter is a warm Python.
type interpreter struct {
	*Zygote
	key string
	// watched are the files whose change, as by installing a package, makes it stale.
	watched filestamp.Stamp
	users   int
	retired bool
}

// interpreters are an agent's warm Pythons, least recently used first.
type interpreters struct {
	mu   sync.Mutex
	warm []*interpreter
}

func (p *interpreters) acquire(ctx context.Context, store *Store, l launch) (*interpreter, error) {
	// Python's platform module keeps the first host name that it sees.
	node, _ := os.Hostname()
	key := fmt.Sprintf("%q %q %q %q", l.interpreter, l.family, l.env, node)
	p.mu.Lock()
	defer p.mu.Unlock()
	var found *interpreter
	if i := slices.IndexFunc(p.warm, func(w *interpreter) bool { return w.key == key }); i >= 0 {
		found = p.warm[i]
		p.warm = slices.Delete(p.warm, i, i+1)
		if !found.Alive() || found.watched.Changed() {
			found.retire()
			found = nil
		}
	}
	if found == nil {
		var err error
		if found, err = start(ctx, store, l); err != nil {
			return nil, err
		}
		found.key = key
	}
	found.users++
	if p.warm = append(p.warm, found); len(p.warm) > maxInterpreters {
		p.warm[0].retire()
		p.warm = p.warm[1:]
	}
	return found, nil
}

func start(ctx context.Context, store *Store, l launch) (*interpreter, error) {
	code, err := store.Embedded(Python)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command("/bin/sh", "-c", l.interpreter+` "$@"`, "/bin/sh", "-c", bootstrap, code)
	cmd.Env = append(os.Environ(), l.env...)
	started := &interpreter{}
	var watched []string
	if started.Zygote, err = StartZygote(ctx, cmd, &watched); err != nil {
		return nil, err
	}
	started.watched.Add(watched...)
	return started, nil
}

func (p *interpreters) release(w *interpreter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if w.users--; w.retired {
		w.retire()
	}
}

// retire ends the interpreter once its last call has.
func (w *interpreter) retire() {
	if w.retired = true; w.users == 0 {
		w.Close()
	}
}

func (p *interpreters) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.warm {
		w.Close()
	}
	p.warm = nil
}
