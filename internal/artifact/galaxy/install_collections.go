package galaxy

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/artifact/galaxy/hub"
	"muster/internal/artifact/galaxy/solve"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/requirements"
	"muster/internal/py/yaml/emit"
)

type collectionJob struct {
	*candidate
	// draft is the collection's folder, and info the one beside it that says which server it came from, if one did.
	draft, info string
}

// collectionsDir returns the ansible_collections folder that a configured path means.
func collectionsDir(path string) string {
	if filepath.Base(path) == collectionsFolder {
		return path
	}
	return filepath.Join(path, collectionsFolder)
}

func folderOf(name string) string { return strings.Replace(name, ".", "/", 1) }

func (in *installer) draftCollections(ctx context.Context) error {
	if len(in.Install.Collections) == 0 {
		return nil
	}
	in.Say("Starting galaxy collection install process")
	site, err := in.open(ctx, collectionsDir(in.Config.CollectionsPath[0]))
	if err != nil {
		return err
	}
	p := &planner{Client: in.Client, lock: in.Lock, holds: true, upgrade: in.Upgrade, pre: in.Pre, noDeps: in.NoDeps}
	ctx, stop := p.start(ctx)
	defer stop()
	wanted, err := p.demands(ctx, in.Install.Collections)
	if err != nil {
		return err
	}
	p.keeps = func(name string) bool {
		return !in.ForceWithDeps && (!in.Force || !slices.ContainsFunc(wanted, func(d solve.Demand) bool { return d.Name == name }))
	}
	if !in.Upgrade && in.Lock == nil && !slices.ContainsFunc(wanted, func(d solve.Demand) bool { return !p.isMet(ctx, d) }) {
		in.Say(nothingToDo)
		return nil
	}
	in.Say("Process install dependency map")
	chosen, err := p.choose(ctx, wanted)
	if err != nil {
		return err
	}
	jobs, err := in.collectionJobs(p, chosen)
	if err != nil {
		return err
	}
	for i, err := range each(ctx, jobs, func(ctx context.Context, job *collectionJob) error { return in.draftCollection(ctx, site, job) }) {
		if err != nil {
			err = in.failed(ctx, diag.Pos{}, "The collection "+jobs[i].String(), err)
		} else {
			err = in.concludeCollection(site, jobs[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

const nothingToDo = "Nothing to do. All requested collections are already installed. If you want to reinstall them, consider using `--force`."

// isMet reports whether what is installed meets a requirement. A repository may have changed under the same version.
func (p *planner) isMet(ctx context.Context, d solve.Demand) bool {
	installed := p.installed(d.Name)
	if installed == nil || !p.keeps(d.Name) || d.Type == requirements.Git {
		return false
	} else if d.Type == requirements.Galaxy {
		return d.Range.Allows(installed.version)
	}
	found, _ := p.at(ctx, d.Collection) // it has been fetched for the name
	return slices.ContainsFunc(found, func(c *candidate) bool { return c.name == d.Name && c.version == installed.version })
}

func (in *installer) collectionJobs(p *planner, chosen []*candidate) (jobs []*collectionJob, err error) {
	for _, c := range chosen {
		if c.pinned && in.Upgrade {
			return nil, diag.Errorf(diag.Pos{}, "%s pins %s, so --upgrade cannot change it.", in.Lock.Path, c).
				WithHelp("Run `muster lock --update %s` and then install, or install with --no-lock.", c.name)
		} else if !c.pinned {
			if err := in.unpinned(diag.Pos{}, store.Collection, c.name); err != nil {
				return nil, err
			}
		}
		if c.dir != "" && p.keeps(c.name) || in.isItsOwnSource(c) {
			in.say("'%s' is already installed, skipping.", c)
		} else {
			jobs = append(jobs, &collectionJob{candidate: c})
		}
	}
	if len(jobs) == 0 && !in.Upgrade {
		in.Say(nothingToDo)
	}
	return jobs, nil
}

// isItsOwnSource reports whether a collection would replace the folder that it is built from.
func (in *installer) isItsOwnSource(c *candidate) bool {
	if c.entry.About.Via != string(requirements.Dir) {
		return false
	}
	from, _ := os.Stat(in.Config.Process.Path(c.entry.About.From))
	to, _ := os.Stat(filepath.Join(collectionsDir(in.Config.CollectionsPath[0]), folderOf(c.name)))
	return os.SameFile(from, to)
}

func (in *installer) draftCollection(ctx context.Context, site *tree.Site, job *collectionJob) error {
	e, err := job.fetch(ctx)
	if err != nil {
		return err
	}
	if job.draft, err = site.Draft(); err != nil {
		return err
	}
	if e, err = in.unpack(ctx, e, job.draft); err != nil || e.About.Via == source.Installed {
		return err
	}
	info, err := tree.ReadInfo(job.draft)
	if err == nil && (info.Name != job.name || info.Version != job.version || info.Check() != nil) {
		err = fmt.Errorf("it holds %s:%s", info.Name, info.Version)
	}
	if err != nil {
		return source.Refused(e, err)
	} else if e.About.Via != string(requirements.Galaxy) {
		return nil
	}
	return in.draftOrigin(ctx, job, e)
}

// draftOrigin writes GALAXY.yml. For a pin no server need be asked, and then the addresses on it are not known.
func (in *installer) draftOrigin(ctx context.Context, job *collectionJob, e store.Entry) error {
	namespace, name, _ := strings.Cut(job.name, ".")
	origin := value.NewDict().Set("format_version", value.String("1.0.0")).Set("namespace", value.String(namespace)).Set("name", value.String(name)).
		Set("version", value.String(job.version)).Set("server", value.String(e.About.From)).Set("signatures", value.NewList())
	if job.server != nil {
		release, err := job.published(ctx)
		if err != nil {
			return err
		}
		origin.Set("download_url", value.String(hub.Public(release.URL))).Set("version_url", value.String(release.Href))
		if release.Signatures.Len() > 0 {
			origin.Set("signatures", release.Signatures)
		}
		if release.Signatures.Len() > 0 && !in.NoSignatures && !in.Settings.NoGPG {
			in.Warn.Report(diag.Warning{
				Msg:  fmt.Sprintf("The server has signatures for %s, which are not checked, since no GnuPG keyring is configured.", job),
				Help: "Give --keyring to check them, or --disable-gpg-verify.",
			})
		}
	}
	text, err := emit.Dump(origin, emit.Options{ASCII: true})
	job.info = job.draft + ".info"
	path := filepath.Join(job.info, "GALAXY.yml")
	return cmp.Or(err, os.Mkdir(job.info, 0o755), os.WriteFile(path, []byte(text), 0o644), os.Chmod(path, 0o644))
}

func (in *installer) concludeCollection(site *tree.Site, job *collectionJob) error {
	dir := filepath.Join(site.Dir, folderOf(job.name))
	if job.pinned {
		if err := in.saveEdits(job.entry.Ref, dir); err != nil {
			return err
		}
	}
	in.steps = append(in.steps, func() error {
		in.say("Installing '%s' to '%s'", job, dir)
		if err := putCollection(site, job); err != nil {
			return fmt.Errorf("Cannot put the collection %s in its place: %w", job, err)
		}
		in.say("%s was installed successfully", job)
		return nil
	})
	return nil
}

func putCollection(site *tree.Site, job *collectionJob) error {
	if err := site.Put(job.draft, folderOf(job.name)); err != nil {
		return err
	}
	entries, err := os.ReadDir(site.Dir)
	for _, entry := range entries {
		if name := entry.Name(); strings.HasPrefix(name, job.name+"-") && strings.HasSuffix(name, ".info") {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(site.Dir, name)))
		}
	}
	if err != nil || job.info == "" {
		return err
	}
	return site.Put(job.info, job.name+"-"+job.version+".info")
}
