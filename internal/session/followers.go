package session

import (
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/project/content"
)

// Follower is a callback or vars plugin, which takes part in a run although no task names it.
type Follower struct {
	Kind content.Kind
	Name string
	// Pos is the setting that turns it on, or else its own file.
	Pos diag.Pos
	// Native is set when muster has its own version.
	Native bool
	// ShowsRun is set for the stdout callback.
	ShowsRun bool
}

// Followers lists those of the playbooks and roles loaded so far, but for the two that every run has.
func (r *Run) Followers() (found []Follower) {
	c := r.Services.Config
	add := func(f Follower) {
		if !slices.ContainsFunc(found, func(other Follower) bool { return other.Kind == f.Kind && other.Name == f.Name }) {
			found = append(found, f)
		}
	}
	addFile := func(kind content.Kind, path string) {
		pos := diag.Pos{Src: &diag.Source{Path: path}, Line: 1, Col: 1}
		add(Follower{Kind: kind, Name: strings.TrimSuffix(filepath.Base(path), ".py"), Pos: pos})
	}
	if name := c.StdoutCallback; nativeCallback(name) != "default" {
		add(Follower{content.Callbacks, name, c.PosOf("DEFAULT_STDOUT_CALLBACK"), nativeCallback(name) != "", true})
	}
	for _, name := range c.CallbacksEnabled {
		add(Follower{content.Callbacks, name, c.PosOf("CALLBACKS_ENABLED"), nativeCallback(name) == "profile_tasks", false})
	}
	for _, path := range r.python.SelfEnabledCallbacks() {
		addFile(content.Callbacks, path)
	}
	for _, name := range c.VarsPluginsEnabled {
		if fqcn.Short(name) != "host_group_vars" {
			add(Follower{Kind: content.Vars, Name: name, Pos: c.PosOf("VARIABLE_PLUGINS_ENABLED")})
		}
	}
	waits := regexp.MustCompile(`(?m)^\s+REQUIRES_(ENABLED|WHITELIST) *= *True`)
	for _, path := range r.Services.Content.LocalFiles(content.Vars) {
		if source, _ := os.ReadFile(path); !waits.Match(source) {
			addFile(content.Vars, path)
		}
	}
	return found
}

// LoadPlugin imports a Python plugin without running it, and returns why that fails, or nil.
func (r *Run) LoadPlugin(ctx context.Context, kind content.Kind, name string) error {
	return r.python.Load(ctx, kind, name)
}
