package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/internal/artifact/galaxy"
	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/store"
	"muster/internal/base/diag"
	"muster/internal/project/requirements"
	"muster/internal/record/report"
	"muster/internal/session"
)

// galaxyFlags are those of any of the commands for roles and collections.
type galaxyFlags struct {
	set *pflag.FlagSet
	// kind is empty for the forms with neither `role` nor `collection`.
	kind         store.Kind
	source       source.Options
	paths        []string
	requirements string
	pinning      session.Pinning
	noLock       bool
}

func (a *app) galaxyCommand() *cobra.Command {
	command := a.galaxyGroup("galaxy", "Install, list and verify roles and collections")
	command.Long = "Installs, lists and verifies roles and collections, with the flags of ansible-galaxy.\nIts other subcommands go to the installed ansible-galaxy."
	command.Example = "  muster galaxy install -r requirements.yml\n  muster galaxy collection install community.general\n  muster galaxy collection list"
	command.PersistentFlags().CountP("verbose", "v", "say more; may be repeated")
	roles, collections := a.galaxyGroup("role", "Work on roles alone"), a.galaxyGroup("collection", "Work on collections alone")
	roles.AddCommand(a.galaxyInstallCommand(store.Role), a.galaxyListCommand(store.Role))
	collections.AddCommand(a.galaxyInstallCommand(store.Collection), a.galaxyListCommand(store.Collection), a.galaxyVerifyCommand(store.Collection))
	command.AddCommand(a.galaxyInstallCommand(""), a.galaxyListCommand(""), a.galaxyVerifyCommand(""), roles, collections)
	return command
}

// galaxyGroup makes a command that hands over whatever subcommand it does not have.
func (a *app) galaxyGroup(use, short string) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, DisableFlagParsing: true, Args: cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, args []string) error {
			at := slices.IndexFunc(args, func(arg string) bool { return !strings.HasPrefix(arg, "-") })
			switch {
			case at >= 0:
				return a.withSession(command.Context(), new(sessionFlags), func(s *session.Session) error {
					return a.handToGalaxy(command.Context(), s, "`ansible-galaxy "+strings.TrimPrefix(use+" ", "galaxy ")+args[at]+"`")
				})
			case slices.Contains(args, "--version"):
				return a.printVersion(command.Context())
			case slices.Contains(args, "-h"), slices.Contains(args, "--help"):
				return command.Help()
			}
			return usageError(command, errors.New("the following arguments are required: an action, such as install or list"))
		},
	}
}

// signatureFlags are those that only ansible-galaxy acts on.
var signatureFlags = []string{"keyring", "signature", "required-valid-signature-count", "ignore-signature-status-code", "ignore-signature-status-codes"}

func newGalaxyFlags(command *cobra.Command, kind store.Kind) *galaxyFlags {
	f := &galaxyFlags{set: command.Flags(), kind: kind}
	f.set.StringVarP(&f.source.Server, "server", "s", "", "the Galaxy server's `URL`, or its name in server_list")
	f.set.StringVar(&f.source.Token, "token", "", "the API `token` for that server")
	alias(f.set, "token", "api-key")
	f.set.BoolVarP(&f.source.IgnoreCerts, "ignore-certs", "c", false, "accept any certificate")
	f.set.IntVar(&f.source.Timeout, "timeout", 0, "`seconds` that a server may stay silent (60)")
	f.set.String("api-version", "", "the API's `number`; hands the command to ansible-galaxy")
	if kind == store.Collection || command.Name() == "verify" {
		f.set.StringArrayVarP(&f.paths, "collections-path", "p", nil, "the `folder` for collections, ahead of those in collections_path")
	} else {
		f.set.StringArrayVarP(&f.paths, "roles-path", "p", nil, "the `folder` for roles, ahead of those in roles_path")
	}
	return f
}

func (f *galaxyFlags) registerSignatures() {
	for _, name := range signatureFlags {
		f.set.StringArray(name, nil, "for GnuPG signatures; hands the command to ansible-galaxy")
	}
}

// usePaths puts the folders of -p ahead of the configured ones, the last given first.
func (f *galaxyFlags) usePaths(s *session.Session) (given []string) {
	for _, list := range slices.Backward(f.paths) {
		for _, path := range filepath.SplitList(list) {
			given = append(given, s.Config.Absolute(path))
		}
	}
	if f.set.Lookup("roles-path") != nil {
		s.Config.RolesPath = slices.Concat(given, s.Config.RolesPath)
	} else {
		s.Config.CollectionsPath = slices.Concat(given, s.Config.CollectionsPath)
	}
	return given
}

// openPins reads the bundle, or the project's lock file if it pins any role or collection.
func (f *galaxyFlags) openPins(s *session.Session) (session.Pins, error) {
	_, absent := os.Stat(s.Config.Process.Path(f.pinning.LockFile))
	if f.noLock && (len(f.pinning.Bundles) > 0 || f.set.Changed("lock-file")) {
		return session.Pins{}, session.UsageError{Err: errors.New("--no-lock cannot go with --bundle or --lock-file")}
	}
	f.pinning.Locked = f.set.Changed("lock-file") || absent == nil && !f.noLock && len(f.pinning.Bundles) == 0
	pins, err := s.OpenPins(f.pinning)
	if len(galaxy.Pins(pins.Lock)) == 0 && len(f.pinning.Bundles) == 0 {
		pins.Lock = nil
	}
	return pins, err
}

// galaxyWork is what a command does. lock is nil when nothing is pinned.
type galaxyWork func(s *session.Session, c *galaxy.Client, lock *lockfile.Lock, given []string) error

// runGalaxy does the work, or if that needs what muster lacks, has ansible-galaxy do all of it.
func (a *app) runGalaxy(command *cobra.Command, f *galaxyFlags, work galaxyWork) error {
	ctx := command.Context()
	var flags sessionFlags
	flags.Verbosity, _ = command.Flags().GetCount("verbose")
	return a.withSession(ctx, &flags, func(s *session.Session) error {
		given := f.usePaths(s)
		pins, err := f.openPins(s)
		if err != nil {
			return err
		}
		defer pins.Close()
		err = a.tryGalaxy(s, f, pins, given, work)
		if errors.Is(err, galaxy.ErrNoPath) {
			return session.OptionsError{Err: diag.Errorf(diag.Pos{}, "%w", err).WithHelp("Name a folder with -p.")}
		} else if errors.Is(err, galaxy.ErrModified) {
			return session.ShownError{Err: err}
		}
		return a.handOverIfUnsupported(ctx, s, pins.Lock, err)
	})
}

func (a *app) tryGalaxy(s *session.Session, f *galaxyFlags, pins session.Pins, given []string, work galaxyWork) error {
	for _, name := range append([]string{"api-version"}, signatureFlags...) {
		if f.set.Changed(name) {
			return source.Unsupported{What: "--" + name}
		}
	}
	f.source.Offline = f.source.Offline || len(f.pinning.Bundles) > 0
	c, err := s.Galaxy(pins.Fetching, f.source, nil)
	if err != nil {
		return err
	}
	defer c.Close()
	// The console fails the command in the end if output was lost.
	c.Say = func(line string) { _ = a.Print(report.Inert(line) + "\n") }
	return work(s, c, pins.Lock, given)
}

func (a *app) handOverIfUnsupported(ctx context.Context, s *session.Session, lock *lockfile.Lock, err error) error {
	lacking, unsupported := source.AsUnsupported(err)
	if !unsupported {
		return err
	} else if lock != nil {
		return diag.Errorf(diag.PosOf(err), "%w, and ansible-galaxy would not hold to %s.", lacking, lock.Path).WithHelp("With --no-lock, ansible-galaxy does the work.")
	}
	return a.handToGalaxy(ctx, s, lacking.What)
}

// refuseSignatures fails if collections are to have their signatures checked.
func refuseSignatures(c *galaxy.Client, wanted []requirements.Collection) error {
	if len(wanted) > 0 && c.Settings.Keyring != "" || slices.ContainsFunc(wanted, func(c requirements.Collection) bool { return c.Signed }) {
		return source.Unsupported{What: "checks of GnuPG signatures"}
	}
	return nil
}

// collectionsWanted reads those of the command line, or of the file that it names.
func (f *galaxyFlags) collectionsWanted(s *session.Session, words []string) (wanted []requirements.Collection, err error) {
	here := s.Config.Absolute("")
	switch {
	case len(words) > 0 && f.requirements != "":
		return nil, errors.New("Name collections or a requirements file, but not both.")
	case len(words) == 0 && f.requirements == "":
		return nil, errors.New("You must specify a collection name or a requirements file.")
	case f.requirements != "":
		file, err := requirements.Read(s.Config.Absolute(f.requirements), here)
		if err == nil && file.RolesOnly {
			err = diag.Errorf(diag.Pos{}, "%s is a bare list, which can hold only roles.", f.requirements).WithHelp("List collections under `collections:`.")
		}
		return file.Collections, err
	}
	for _, word := range words {
		c, err := requirements.ParseCollection(word, here)
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, c)
	}
	return wanted, nil
}

func (a *app) galaxyListCommand(kind store.Kind) *cobra.Command {
	command := &cobra.Command{Use: "list [NAME]", Short: "Show the installed " + string(cmp.Or(kind, store.Role)) + "s and their versions", Args: needs("NAME", cobra.MaximumNArgs(1))}
	f, format := newGalaxyFlags(command, kind), "human"
	if f.noLock = true; kind == store.Collection {
		f.set.StringVar(&format, "format", format, "`format` of the output: human, json or yaml")
		completeWith(command, "format", "human", "json", "yaml")
	}
	command.RunE = func(command *cobra.Command, words []string) error {
		if err := session.CheckChoice("format", format, "human", "json", "yaml"); err != nil {
			return err
		}
		return a.runGalaxy(command, f, func(_ *session.Session, c *galaxy.Client, _ *lockfile.Lock, given []string) error {
			name := strings.Join(words, "")
			if kind != store.Collection {
				return c.ListRoles(name)
			} else if name != "" && !requirements.IsName(name) {
				return diag.Errorf(diag.Pos{}, "Invalid collection name '%s'.", name).WithHelp("Write NAMESPACE.NAME.")
			}
			return c.ListCollections(name, cmp.Or(format, "human"), given)
		})
	}
	return command
}

func (a *app) galaxyVerifyCommand(kind store.Kind) *cobra.Command {
	command := &cobra.Command{Use: "verify [COLLECTION...]", Short: "Compare installed collections with their servers' copies, or all content with the lock file"}
	f, ignoreErrors := newGalaxyFlags(command, kind), false
	f.registerSignatures()
	f.set.StringVarP(&f.requirements, "requirements-file", "r", "", "verify the collections that this `file` lists")
	f.set.BoolVar(&f.source.Offline, "offline", false, "compare each with its own manifest, and ask no server")
	f.set.BoolVarP(&ignoreErrors, "ignore-errors", "i", false, "go on past a collection that cannot be verified")
	registerLockFile(command, &f.pinning.LockFile)
	command.RunE = func(command *cobra.Command, words []string) error {
		if f.noLock = len(words) > 0 || f.requirements != ""; f.noLock && f.set.Changed("lock-file") {
			return usageError(command, errors.New("--lock-file verifies all that is pinned, so it takes no names"))
		}
		return a.runGalaxy(command, f, func(s *session.Session, c *galaxy.Client, lock *lockfile.Lock, _ []string) error {
			if lock != nil {
				return c.VerifyPins(command.Context(), lock, kind)
			}
			wanted, err := f.collectionsWanted(s, words)
			if err = cmp.Or(err, refuseSignatures(c, wanted)); err != nil {
				return err
			}
			return c.Verify(command.Context(), wanted, ignoreErrors)
		})
	}
	return command
}
