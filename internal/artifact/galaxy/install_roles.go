package galaxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/requirements"
	"muster/internal/py/yaml/emit"
)

// roleJob is the work on one role.
type roleJob struct {
	requirements.Role
	// by is the role that depends on it, or "".
	by string
	// entry is what it came to, and needs are its own dependencies.
	entry store.Entry
	needs []requirements.Role
	// draft is empty if the role stays as it is.
	draft  string
	pinned bool
}

// fits reports whether a pin will do. The first to ask for a role decides its version, so any does for a dependency.
func (j *roleJob) fits(pin store.Entry) bool {
	return j.by != "" || j.Src == "" || source.RoleFits(pin.About, j.Role)
}

func (j *roleJob) title() string {
	if j.by == "" {
		return "The role " + j.Name
	}
	return fmt.Sprintf("The role %s, a dependency of %s,", j.Name, j.by)
}

// throughRoles prepares the roles of each depth at once, and then concludes them in order. Each name is taken once.
func (c *Client) throughRoles(ctx context.Context, roles []requirements.Role, prepare func(context.Context, *roleJob) error, conclude func(*roleJob, error) error) error {
	taken := map[string]requirements.Role{}
	var next []*roleJob
	add := func(roles []requirements.Role, by string) {
		for _, role := range roles {
			if first, known := taken[filepath.Clean(role.Name)]; !known {
				taken[filepath.Clean(role.Name)] = role
				next = append(next, &roleJob{Role: role, by: by})
			} else if role.Version != "" && role.Version != first.Version {
				c.Warn.Warnf(diag.Pos{}, "%s asks for the role %s, but %s was asked for first, and stays.", cmp.Or(by, "A later entry"), role, first)
			}
		}
	}
	for add(roles, ""); len(next) > 0; {
		jobs := next
		next = nil
		for i, err := range each(ctx, jobs, prepare) {
			if err == nil {
				add(jobs[i].needs, jobs[i].Name)
			}
			if err := conclude(jobs[i], err); err != nil {
				return err
			}
		}
	}
	return nil
}

// where returns the place to show for a failure. A dependency's is in a draft, which will be gone.
func (j *roleJob) where() diag.Pos {
	if j.by != "" {
		return diag.Pos{}
	}
	return j.Pos
}

func (in *installer) draftRoles(ctx context.Context) error {
	if len(in.Roles) == 0 {
		return nil
	}
	in.Say("Starting galaxy role install process")
	roots := in.Config.RolesPath
	site, err := in.open(ctx, roots[max(0, slices.IndexFunc(roots, func(dir string) bool { return os.MkdirAll(dir, 0o777) == nil && unix.Access(dir, unix.W_OK) == nil }))])
	if err != nil {
		return err
	}
	prepare := func(ctx context.Context, job *roleJob) error { return in.draftRole(ctx, site, job) }
	return in.throughRoles(ctx, in.Roles, prepare, func(job *roleJob, err error) error {
		if refusal, ok := errors.AsType[lockRefusal](err); ok {
			return refusal.error
		} else if err != nil {
			return in.failed(ctx, job.where(), job.title(), err)
		}
		return in.concludeRole(site, job)
	})
}

// lockRefusal is an error that --ignore-errors does not pass over.
type lockRefusal struct{ error }

func (in *installer) forces(job *roleJob) bool { return in.ForceWithDeps || in.Force && job.by == "" }

// roleDir returns where a role is installed, or would be.
func (in *installer) roleDir(site *tree.Site, name string) string {
	if first := filepath.Join(in.Config.RolesPath[0], name); exists(filepath.Join(first, tree.InstallInfo)) {
		return first
	}
	return filepath.Join(site.Dir, name)
}

func (in *installer) draftRole(ctx context.Context, site *tree.Site, job *roleJob) (err error) {
	if err := job.Check(); err != nil {
		return err
	}
	dir := in.roleDir(site, job.Name)
	_, noted := roleVersion(dir)
	if job.entry, job.pinned = pinOf(in.Lock, store.Role, job.Name); job.pinned && !job.fits(job.entry) {
		return lockRefusal{misfit(job.Pos, in.Lock, "The role "+job.String(), job.entry)}
	} else if !job.pinned && (job.by == "" || !exists(dir)) {
		if err := in.unpinned(job.where(), store.Role, job.Name); err != nil {
			return lockRefusal{err}
		}
	}
	switch force := in.forces(job); {
	case !force && job.pinned && isAt(job.entry, dir):
		return in.readNeeds(job, dir)
	case !force && !job.pinned && (noted || in.Lock != nil && job.by != "" && exists(dir)):
		return nil
	case !exists(dir) || noted:
	case !in.Force && !in.ForceWithDeps:
		return diag.Errorf(diag.Pos{}, "%s exists already, and was not installed from a requirement", dir).WithHelp("Use --force to replace it.")
	case requirements.RoleMeta(dir) == "":
		return diag.Errorf(diag.Pos{}, "%s exists, and does not hold a role", dir).WithHelp("Remove it, if the role is to go there.")
	}
	if job.draft, err = site.Draft(); err != nil {
		return err
	}
	if err := in.fillRole(ctx, job); err != nil {
		return err
	}
	return cmp.Or(in.readNeeds(job, job.draft), writeInstallInfo(job))
}

func (in *installer) fillRole(ctx context.Context, job *roleJob) (err error) {
	switch about := &job.entry.About; {
	case in.KeepSCM && about.Via == string(requirements.Git):
		return in.WorkingCopy(ctx, job.draft, about.From, about.Commit)
	case job.pinned:
		job.entry, err = in.Pinned(ctx, job.entry)
	case in.KeepSCM && job.SCM == "git":
		about.Version = job.Version
		return in.WorkingCopy(ctx, job.draft, job.Src, job.Version)
	default:
		job.entry, err = in.Role(ctx, job.Role)
	}
	if err == nil {
		job.entry, err = in.unpack(ctx, job.entry, job.draft)
	}
	return err
}

func (in *installer) readNeeds(job *roleJob, dir string) error {
	needs, err := requirements.OfRole(dir)
	if !in.NoDeps {
		job.needs = needs
	}
	return err
}

func writeInstallInfo(job *roleJob) error {
	if err := tree.Contained(job.draft, tree.InstallInfo); err != nil {
		return err
	} else if requirements.RoleMeta(job.draft) == "" && job.entry.About.Via != source.Installed {
		return errors.New("it has no meta/main.yml, which every role must have")
	}
	version := job.Given
	if version == nil || job.entry.About.Version != job.Version {
		version = value.String(job.entry.About.Version)
	}
	text, err := emit.Dump(value.NewDict().Set("install_date", value.String(time.Now().UTC().Format(time.ANSIC))).Set("version", version), emit.Options{ASCII: true})
	path := filepath.Join(job.draft, tree.InstallInfo)
	return cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666))
}

func (in *installer) concludeRole(site *tree.Site, job *roleJob) error {
	dir := in.roleDir(site, job.Name)
	had, noted := roleVersion(dir)
	switch {
	case job.draft == "" && !job.pinned && job.Version != "" && job.Version != had:
		flag := map[bool]string{true: "--force", false: "--force-with-deps"}[job.by == ""]
		in.Warn.Warnf(diag.Pos{}, "- %s (%s) is already installed - use %s to change version to %s", job.Name, had, flag, job.Version)
		return nil
	case job.draft == "":
		in.say("- %s is already installed, skipping.", job)
		return nil
	case job.by != "":
		in.say("- adding dependency: %s", job)
	}
	dir, job.Version = filepath.Join(site.Dir, job.Name), job.entry.About.Version
	if err := in.saveEdits(job.entry.Ref, dir); err != nil {
		return err
	}
	in.steps = append(in.steps, func() error {
		if noted {
			in.say("- changing role %s from %s to %s", job.Name, had, cmp.Or(job.Version, "unspecified"))
		}
		in.say("- extracting %s to %s", job.Name, dir)
		if err := site.Put(job.draft, job.Name); err != nil {
			return fmt.Errorf("Cannot put the role %s in its place: %w", job.Name, err)
		}
		in.say("- %s was installed successfully", job)
		return nil
	})
	return nil
}
