package bridge

import (
	"context"
	"io/fs"
	"path/filepath"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/diskcache"
	"muster/internal/project/content"
)

// The releases of ansible-core 2 that the adapters were written for. content.InstallHelp names them to users.
const (
	oldestRelease = 14
	newestRelease = 22
)

// Refusal is the error of a run that the bridge has stopped.
type Refusal struct{ error }

func (r Refusal) Unwrap() error { return r.error }

// verdict is what has been found of a release that muster does not know.
type verdict struct {
	mu      sync.Mutex
	passed  bool
	refusal error
}

// StopWith says how to stop the run that is about to start. The cause is a Refusal.
func (b *Bridge) StopWith(stop context.CancelCauseFunc) { b.stop = stop }

// refuse stops the run, if there is one.
func (b *Bridge) refuse(err error) error {
	if b.stop != nil {
		b.stop(Refusal{err})
	}
	return Refusal{err}
}

// InDoubt reports whether the installed release is unknown to muster, and has not passed its trial. It starts nothing.
func (b *Bridge) InDoubt() bool {
	b.verdict.mu.Lock()
	defer b.verdict.mu.Unlock()
	return b.inDoubt()
}

// Refused returns the Refusal, if the installed release was needed and will not do.
func (b *Bridge) Refused() error {
	b.verdict.mu.Lock()
	defer b.verdict.mu.Unlock()
	return b.verdict.refusal
}

func (b *Bridge) inDoubt() bool {
	core := b.options.Content.Core()
	if core == nil || b.verdict.passed || b.options.Try == nil || !isTooOld(core) && core.Major == 2 && core.Minor <= newestRelease {
		return false
	}
	return b.verdict.refusal != nil || !b.passOf(core).Load(&b.verdict.passed)
}

func isTooOld(core *content.Core) bool {
	return core.Major < 2 || core.Major == 2 && core.Minor < oldestRelease
}

// vouch returns nil if the installed release may be used. One that is newer than any known is tried first.
func (b *Bridge) vouch(ctx context.Context) error {
	b.verdict.mu.Lock()
	defer b.verdict.mu.Unlock()
	if b.verdict.refusal != nil || !b.inDoubt() {
		return b.verdict.refusal
	}
	core, problem := b.options.Content.Core(), "is too old"
	if !isTooOld(core) {
		err := b.options.Try(ctx)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if b.verdict.passed = err == nil; b.verdict.passed {
			b.passOf(core).Store(true)
			return nil
		}
		problem = "is newer than muster knows, and failed its self-test: " + err.Error()
	}
	b.verdict.refusal = b.refuse(diag.Errorf(diag.Pos{}, "This run needs ansible-core, but %s in %s %s", core.Version, core.Python, problem).
		WithHelp("%s", content.InstallHelp))
	return b.verdict.refusal
}

// passOf is where a pass is remembered. It counts until the core, the packages beside it, its Python or muster changes.
func (b *Bridge) passOf(core *content.Core) diskcache.Entry {
	key := []string{core.Version, b.options.Version, diskcache.Stamp(core.Python)}
	for _, dir := range core.SitePath {
		packages, _ := filepath.Glob(filepath.Join(dir, "*-info"))
		key = append(key, packages...)
	}
	_ = filepath.WalkDir(core.Dir+"/", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
		case entry.Name() == "__pycache__":
			return fs.SkipDir
		case !entry.IsDir():
			key = append(key, diskcache.Stamp(path))
		}
		return nil
	})
	return diskcache.At(b.cacheDir, "trial-v1", key...)
}
