// Package playbook reads playbooks and roles into plays and tasks. Imports are followed at once, and each task
// is given all that it inherits, so the engine never walks up a tree.
package playbook

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/project/config"
	"muster/internal/project/content"
	"muster/internal/project/datafile"
	"muster/internal/project/kvargs"
	"muster/internal/py/pypath"
)

// The limits that stop runaway imports and includes.
const (
	MaxIncludeDepth = 300
	MaxTasks        = 200_000
	// MaxImports counts the files and roles that one play reads before it starts.
	MaxImports = 10_000
)

var errLimit = errors.New("a limit was reached")

// Loader loads playbooks. It is safe for concurrent use, and must not be copied.
type Loader struct {
	Files   Files
	Content *content.Finder
	Config  *config.Config
	Profile *compat.Profile
	Warn    diag.Warner
	// Render resolves a raw value with the variables that are known before any host is. Its play and task may be nil.
	Render func(play *Play, task *Task, raw value.Value) (value.Value, error)

	// OnProblem, when set, is given each task or role that cannot be loaded, and loading goes on without it.
	OnProblem func(error)
	// OnRemoved, when set, hears of each use of syntax that Ansible has removed.
	OnRemoved func(diag.Pos, *RemovedError)

	roles, roleIDs, warned sync.Map
	lastRoleID             atomic.Int64
	// follows is set by Follow.
	follows *Loader
}

// Follow makes a new loader give a role the ID that it has in another, and an ID that the other never gives to any other role.
func (l *Loader) Follow(other *Loader) {
	l.follows = other
	l.lastRoleID.Store(math.MinInt32)
}

// Files reads the user's data files.
type Files interface {
	Load(path string) (value.Value, error)
	FindVarsFiles(dir, name string) []string
	Used(path string, use datafile.Use)
}

// builder is one load: a play, or what a dynamic include adds to one.
type builder struct {
	*Loader
	play           *Play
	tasks, imports int
}

func (b *builder) countImport(pos diag.Pos) error {
	if b.imports++; b.imports <= MaxImports {
		return nil
	}
	return diag.Errorf(pos, "%w: the play has more than %d imports and roles", errLimit, MaxImports).
		WithHelp("Look for files that import each other many times over.")
}

func (b *builder) render(t *Task, raw value.Value) (value.Value, error) {
	return b.Render(b.play, t, raw)
}

func (l *Loader) mergesHashes() bool { return l.Config.HashBehaviour == "merge" }

func (l *Loader) tolerate(err error) error {
	if err == nil || l.OnProblem == nil || errors.Is(err, errLimit) {
		return err
	}
	l.OnProblem(err)
	return nil
}

// importer is what import_playbook hands to the plays it brings in.
type importer struct {
	pos        diag.Pos
	when, tags []value.Value
	vars       *value.Dict
	collection string
	chain      []string
	plays      *int
	underNoLog bool
}

// Load reads the playbook at a path, or the one that a collection has under that name.
func (l *Loader) Load(name string) (*Playbook, error) {
	plays, err := l.plays(name, ".", importer{plays: new(int)})
	return &Playbook{Path: name, Plays: plays}, err
}

func (l *Loader) plays(name, dir string, from importer) ([]*Play, error) {
	path, err := l.findPlaybook(name, dir, &from)
	if err != nil {
		return nil, err
	}
	entries, err := l.playbookEntries(path, from.pos)
	if err != nil {
		return nil, err
	}
	l.noteUse(path, datafile.AsPlaybook, &Context{underNoLog: from.underNoLog})
	from.chain = extended(from.chain, path)
	var plays []*Play
	for _, entry := range entries.Items() {
		more, err := l.entry(entry, entries.Pos, filepath.Dir(path), from)
		if err = l.tolerate(err); err != nil {
			return nil, err
		}
		plays = append(plays, more...)
	}
	return plays, nil
}

func (l *Loader) findPlaybook(name, dir string, from *importer) (string, error) {
	path, collection, found := l.Content.FindPlaybook(name)
	if !found {
		if path = pypath.ExpandUser(name, os.LookupEnv); !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		var err error
		if path, err = l.Config.Process.Abs(path); err != nil {
			return "", err
		}
		collection = l.Content.CollectionOf(path)
	}
	if collection != "" {
		from.collection = collection
	} else {
		l.Content.AddPlaybookDir(filepath.Dir(path))
	}
	if slices.Contains(from.chain, path) {
		return "", diag.Errorf(from.pos, "%w: %s imports itself", errLimit, path).WithHelp("Remove one of the imports.")
	}
	return path, nil
}

func (l *Loader) playbookEntries(path string, importedAt diag.Pos) (*value.List, error) {
	data, err := l.Files.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, NotFoundError{diag.Errorf(importedAt, "the playbook: %s could not be found", path).WithHelp("%s", l.Content.PlaybookHelp(filepath.Base(path)))}
	}
	if err != nil {
		return nil, err
	}
	entries, ok := data.(*value.List)
	switch {
	case value.IsNone(data):
		return nil, diag.Errorf(importedAt, "Empty playbook, nothing to do: %s", path)
	case !ok:
		return nil, diag.Errorf(value.PosOf(data), "A playbook must be a list of plays, got a <class '%s'> instead: %s", data.TypeName(), path).
			WithHelp("Start each play with '- '.")
	case entries.Len() == 0:
		return nil, diag.Errorf(entries.Pos, "A playbook must contain at least one play: %s", path)
	}
	return entries, nil
}

func (l *Loader) entry(entry value.Value, listPos diag.Pos, dir string, from importer) ([]*Play, error) {
	fields, ok := entry.(*value.Dict)
	if !ok {
		return nil, diag.Errorf(value.PosOf(entry).Or(listPos), "playbook entries must be either valid plays or 'import_playbook' statements")
	}
	if *from.plays++; *from.plays > MaxImports {
		return nil, diag.Errorf(fields.Pos, "%w: more than %d plays after imports", errLimit, MaxImports)
	}
	for _, key := range fields.Names() {
		if name := fqcn.Short(key); name == "import_playbook" || name == "include" {
			return l.importPlaybook(key, fields, dir, from)
		}
	}
	play, err := l.play(fields, dir, from)
	if err != nil {
		return nil, err
	}
	return []*Play{play}, nil
}

func (l *Loader) importPlaybook(key string, fields *value.Dict, dir string, from importer) ([]*Play, error) {
	b := &builder{Loader: l, play: &Play{Definition: Definition{Dir: dir}}}
	target := firstText(fields, key)
	if target.S == "" {
		return nil, diag.Errorf(fields.Pos, "playbook import parameter is missing")
	}
	keywords := fields.Copy()
	keywords.Delete(key)
	own, err := b.blockContext(keywords, &Context{When: from.when, Tags: from.tags})
	if err != nil {
		return nil, err
	}
	vars := fields.Dict("vars")
	if fqcn.Short(key) == "include" {
		if err := b.removed(l.Profile.RemovedKeywords, fields.Pos, "The 'include' action", "import_playbook"); err != nil {
			return nil, err
		}
		inline, err := kvargs.Parse(target)
		if err != nil {
			return nil, err
		}
		target = firstText(inline, rawParams)
		inline.Delete(rawParams)
		vars = Combine(vars, inline, false)
	}
	from.pos, from.when, from.tags, from.vars = fields.Pos, own.When, own.Tags, Combine(vars, from.vars, false)
	from.underNoLog = from.underNoLog || own.underNoLog
	b.play.PlayVars = from.vars
	name, err := b.render(nil, target)
	if err != nil {
		return nil, diag.At(fields.Pos, err)
	}
	return l.plays(value.Text(name), dir, from)
}
