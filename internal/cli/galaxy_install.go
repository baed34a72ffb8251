package cli

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/artifact/galaxy"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/requirements"
	"muster/internal/session"
)

type installFlags struct {
	*galaxyFlags
	galaxy.Install
	clearCache bool
}

func (a *app) galaxyInstallCommand(kind store.Kind) *cobra.Command {
	command := &cobra.Command{
		Use:   "install [NAME...]",
		Short: "Install " + string(cmp.Or(kind, "roles and collection")) + "s, with their dependencies",
		Long: "Installs what is named, or what a requirements file lists. Where " + lockfile.DefaultName + " pins roles or collections,\n" +
			"just those versions are installed, and with no name or file, all of them.",
	}
	f := &installFlags{galaxyFlags: newGalaxyFlags(command, kind)}
	set := f.set
	set.BoolVarP(&f.Force, "force", "f", false, "replace what is named, if it is installed")
	set.BoolVar(&f.ForceWithDeps, "force-with-deps", false, "replace its dependencies too")
	set.BoolVarP(&f.NoDeps, "no-deps", "n", false, "install no dependencies")
	set.BoolVarP(&f.IgnoreErrors, "ignore-errors", "i", false, "install the others when one fails")
	set.BoolVar(&f.noLock, "no-lock", false, "do not hold to the lock file")
	registerLockFile(command, &f.pinning.LockFile)
	set.Var((*paths)(&f.pinning.Bundles), "bundle", "install from this `archive`, and nothing from the network; repeat it for those that it builds on")
	registerTrustedKey(command, &f.pinning.TrustedKey)
	if kind != store.Role {
		f.registerSignatures()
		set.BoolVar(&f.NoSignatures, "disable-gpg-verify", false, "do not warn of signatures that go unchecked")
	}
	if kind == store.Collection {
		set.StringVarP(&f.requirements, "requirements-file", "r", "", "install the collections that this `file` lists")
		set.BoolVarP(&f.Upgrade, "upgrade", "U", false, "replace installed versions with the newest that fit")
		set.BoolVar(&f.Pre, "pre", false, "allow pre-releases")
		set.BoolVar(&f.source.Offline, "offline", false, "ask no Galaxy server")
		set.Bool("no-cache", false, "use no stored answer of a server's, as muster never does")
		set.BoolVar(&f.clearCache, "clear-response-cache", false, "remove the answers that ansible-galaxy has stored")
	} else {
		set.StringVarP(&f.requirements, "role-file", "r", "", "install what this requirements `file` lists")
		set.BoolVarP(&f.KeepSCM, "keep-scm-meta", "g", false, "keep the .git folder of a role from git")
	}
	command.RunE = func(command *cobra.Command, words []string) error {
		if f.NoDeps && f.ForceWithDeps {
			return usageError(command, errors.New("argument --force-with-deps: not allowed with argument -n/--no-deps"))
		}
		return a.runGalaxy(command, f.galaxyFlags, func(s *session.Session, c *galaxy.Client, lock *lockfile.Lock, given []string) error {
			if err := cmp.Or(f.read(s, lock, words), refuseSignatures(c, f.Collections), f.prepareCollections(s, c, given)); err != nil {
				return err
			}
			return c.Install(command.Context(), f.Install)
		})
	}
	return command
}

// read fills in what is to be installed.
func (f *installFlags) read(s *session.Session, lock *lockfile.Lock, words []string) (err error) {
	f.Lock = lock
	if lock != nil {
		path := s.Config.Absolute(f.requirements)
		f.Complete = len(f.pinning.Bundles) > 0 || slices.Contains(requirements.Paths(s.Config.Absolute(filepath.Dir(lock.Path))), path)
	}
	switch {
	case lock != nil && len(words) == 0 && f.requirements == "":
		if f.Everything, f.Only = true, f.kind; len(f.paths) > 0 {
			f.Only = cmp.Or(f.kind, store.Role)
		}
		f.List, _ = s.Requirements(nil) // they only lend the pins their logins
		return nil
	case f.kind == store.Collection:
		f.Collections, err = f.collectionsWanted(s, words)
		return err
	case f.requirements != "":
		return f.readRoleFile(s, words)
	case len(words) == 0:
		return session.BadOptions("- you must specify a user/role name or a roles file")
	}
	for _, word := range words {
		role, err := requirements.ParseRole(value.String(word))
		if err != nil {
			return err
		}
		f.Roles = append(f.Roles, role)
	}
	return nil
}

// readRoleFile reads the file of -r. Names beside it choose among its roles.
func (f *installFlags) readRoleFile(s *session.Session, names []string) error {
	if suffix := filepath.Ext(f.requirements); suffix != ".yml" && suffix != ".yaml" {
		return errors.New("Invalid role requirements file, it must end with a .yml or .yaml extension")
	}
	file, err := requirements.Read(s.Config.Absolute(f.requirements), s.Config.Absolute(""))
	f.List = file.List
	f.Roles = slices.DeleteFunc(f.Roles, func(r requirements.Role) bool { return len(names) > 0 && !slices.Contains(names, r.Name) })
	if f.kind == "" && len(f.paths) > 0 && len(f.Collections) > 0 {
		s.Bus.Warn(diag.Warning{
			Msg:  "The requirements file '" + file.Path + "' contains collections which will be ignored, since -p names a folder for roles.",
			Help: "Leave -p out, or install them with `muster galaxy collection install -r`.",
		})
	}
	if f.kind == store.Role || len(f.paths) > 0 {
		f.Collections = nil
	}
	return err
}

func (f *installFlags) prepareCollections(s *session.Session, c *galaxy.Client, given []string) error {
	if f.kind != store.Collection {
		return nil
	}
	configured := s.Config.CollectionsPath[len(given):]
	if len(given) > 0 && c.Settings.PathWarning && !slices.ContainsFunc(configured, func(path string) bool { return strings.HasPrefix(path+"/ansible_collections", given[0]) }) {
		c.Warn.Warnf(diag.Pos{}, "The specified collections path '%s' is not part of the configured Ansible collections paths '%s'. A run finds it only if it is `collections` beside the playbook.",
			given[0], strings.Join(configured, ":"))
	}
	if f.clearCache {
		if err := os.Remove(filepath.Join(c.Settings.CacheDir, "api.json")); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
