package cli

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/artifact"
	"muster/internal/artifact/bundle"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/sbom"
	"muster/internal/artifact/store"
	"muster/internal/base/credential"
	"muster/internal/record/report"
	"muster/internal/session"
)

const defaultBundle = "muster-bundle.tar"

func (a *app) bundleCommand() *cobra.Command {
	command := &cobra.Command{Use: "bundle", Short: "Carry all that is locked as one archive"}
	command.AddCommand(a.bundleCreateCommand(), a.bundleSignCommand(), a.bundleVerifyCommand(), a.bundleSBOMCommand(), a.bundlePushCommand())
	return command
}

func bundlePaths(words []string) []string {
	if len(words) == 0 {
		return []string{defaultBundle}
	}
	return words
}

type bundleCreateFlags struct {
	lockPath, since string
	signing         signingFlags
}

func (a *app) bundleCreateCommand() *cobra.Command {
	var f bundleCreateFlags
	command := &cobra.Command{
		Use:     "create [FILE]",
		Short:   "Write all that the lock file lists to an OCI layout archive (default " + defaultBundle + ")",
		Example: "  muster bundle create site-1.tar --sign-key ~/.ssh/release\n  muster bundle create site-2.tar --since site-1.tar",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, words []string) error {
			return a.createBundle(command.Context(), bundlePaths(words)[0], f)
		},
	}
	registerLockFile(command, &f.lockPath)
	command.Flags().Var((*givenPath)(&f.since), "since", "leave out what this older `bundle` has; the lock file that it was made from does too")
	f.signing.register(command)
	return command
}

func (a *app) createBundle(ctx context.Context, path string, f bundleCreateFlags) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	// The time goes to the disk, so more collections cost little, and a long list needs much less memory.
	defer debug.SetGCPercent(debug.SetGCPercent(30))
	order := bundle.Order{Path: path, Fetching: artifact.OptionsFrom(settings), Warn: a.Bus.Warn}
	if order.Lock, err = lockfile.Read(f.lockPath); err != nil {
		return session.Unparsable(err)
	}
	if f.since != "" {
		if order.Since, err = bundle.OpenOld(f.since); err != nil {
			return session.Unparsable(err)
		}
		defer order.Since.Close()
	}
	if order.Key, err = a.signingKey(ctx, settings, f.signing); err != nil {
		return err
	}
	defer order.Key.Close()
	entries, err := bundle.Create(ctx, order)
	if err != nil {
		return err
	}
	text := fmt.Sprintf("Wrote %s to %s.\n", report.Count(len(entries), "artifact"), path)
	if order.Since != nil {
		text += fmt.Sprintf("It holds only what is new since %s, so it is used together with that bundle.\n", f.since)
	}
	if order.Key != nil {
		text += fmt.Sprintf("It is signed with the key %s.\n", order.Key.Fingerprint())
	}
	return a.Print(report.Inert(text + describeNeeds(order.Lock, lockfile.Network) + describeNeeds(order.Lock, lockfile.AnsibleCore)))
}

// describeNeeds tells what a lock's playbooks need beside its bundle.
func describeNeeds(lock *lockfile.Lock, topic string) string {
	var out strings.Builder
	heading := map[string]string{
		lockfile.Network: "%s will still need a network:\n", lockfile.AnsibleCore: "%s also needs ansible-core on the controller, which no bundle holds, for:\n",
	}[topic]
	playbook := ""
	for _, n := range lock.Notes(lockfile.Needs) {
		if n.Topic != topic {
			continue
		}
		if n.Scope != playbook {
			playbook = n.Scope
			fmt.Fprintf(&out, heading, playbook)
		}
		out.WriteString("  " + n.Text + "\n")
	}
	return out.String()
}

func (a *app) bundleVerifyCommand() *cobra.Command {
	var pinning session.Pinning
	command := &cobra.Command{
		Use:   "verify [FILE...]",
		Short: "Check the signature and every byte of a bundle and of those that it builds on, and list what it holds",
		RunE: func(_ *cobra.Command, words []string) error {
			settings, err := a.settings()
			if err != nil {
				return err
			}
			pinning.Bundles = bundlePaths(words)
			carried, err := session.OpenBundle(settings, pinning, a.Bus.Warn)
			if err != nil {
				return err
			}
			defer carried.Close()
			if pinning.LockFile != "" {
				lock, err := lockfile.Read(pinning.LockFile)
				if err != nil {
					return session.Unparsable(err)
				}
				if err := carried.Covers(lock); err != nil {
					return err
				}
			}
			return a.Print(report.Inert(listBundle(carried)))
		},
	}
	command.Flags().StringVar(&pinning.LockFile, "lock-file", "", "also check that the bundle holds all that the lock file at this `path` lists")
	registerTrustedKey(command, &pinning.TrustedKey)
	return command
}

func listBundle(carried *bundle.Bundle) string {
	var out strings.Builder
	for _, e := range carried.Listed {
		fmt.Fprintf(&out, "%-10s %10s  %s", e.Kind, report.Bytes(e.Size), e.Name())
		if e.Kind != store.Image {
			out.WriteString("  " + report.InertLine(e.String()))
		}
		out.WriteByte('\n')
	}
	for _, part := range carried.Parts {
		fmt.Fprintf(&out, "%s: contents %s", part.Path(), part.Contents())
		if base := part.Follows(); base != "" {
			out.WriteString(", since " + base)
		}
		switch signed := part.Signature; {
		case signed.Trusted:
			fmt.Fprintf(&out, ", signed by the trusted key %s\n", signed.Key)
		case signed.Key != "":
			fmt.Fprintf(&out, ", signature NOT VERIFIED (key %s)\n", signed.Key)
		default:
			out.WriteString(", not signed\n")
		}
	}
	holds := "holds"
	if len(carried.Parts) > 1 {
		holds = "with what it builds on holds"
	}
	fmt.Fprintf(&out, "%s is intact, and %s %s.\n", carried.Path(), holds, report.Count(len(carried.Listed), "artifact"))
	return out.String()
}

func (a *app) bundleSBOMCommand() *cobra.Command {
	var pinning session.Pinning
	command := &cobra.Command{
		Use:     "sbom [FILE]",
		Short:   "Print a bundle's list of contents in CycloneDX",
		Example: "  muster bundle sbom site.tar > site.cdx.json\n  muster bundle sbom --lock-file muster.lock",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, words []string) error {
			if pinning.LockFile != "" && (len(words) > 0 || pinning.TrustedKey != "") {
				return usageError(command, errors.New("--lock-file takes the place of a bundle, and has no signature"))
			}
			document, err := a.sbomOf(bundlePaths(words)[0], pinning)
			if err != nil {
				return session.Unparsable(err)
			}
			return a.Print(report.Inert(string(document)))
		},
	}
	command.Flags().StringVar(&pinning.LockFile, "lock-file", "", "list what the lock file at this `path` does, with no bundle")
	registerTrustedKey(command, &pinning.TrustedKey)
	return command
}

func (a *app) sbomOf(path string, pinning session.Pinning) ([]byte, error) {
	if pinning.LockFile != "" {
		lock, err := lockfile.Read(pinning.LockFile)
		if err != nil {
			return nil, err
		}
		return sbom.Of(lock)
	}
	settings, err := a.settings()
	if err != nil {
		return nil, err
	}
	trust, err := pinning.Trust(settings)
	if err != nil {
		return nil, err
	}
	part, err := bundle.OpenPart(path, trust)
	if err != nil {
		return nil, err
	}
	defer part.Close()
	part.WarnUnverified(a.Bus.Warn)
	return part.SBOM()
}

func (a *app) bundlePushCommand() *cobra.Command {
	var insecure bool
	var pinning session.Pinning
	command := &cobra.Command{
		Use:     "push REGISTRY [FILE...]",
		Short:   "Copy a bundle's images and files into a registry",
		Example: "  muster bundle push registry.example.com/mirror site.tar",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, words []string) error {
			pinning.Bundles = bundlePaths(words[1:])
			return a.pushBundle(command.Context(), words[0], pinning, insecure)
		},
	}
	command.Flags().BoolVar(&insecure, "insecure", false, "allow plain HTTP, and any certificate")
	registerTrustedKey(command, &pinning.TrustedKey)
	return command
}

func (a *app) pushBundle(ctx context.Context, under string, pinning session.Pinning, insecure bool) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	carried, err := session.OpenBundle(settings, pinning, a.Bus.Warn)
	if err != nil {
		return err
	}
	defer carried.Close()
	client := &registry.Client{Settings: registry.SettingsFrom(settings.Muster), Access: registry.Access{Insecure: insecure}}
	return carried.Push(ctx, client, under, func(p bundle.Pushed) error {
		return a.Print(report.Inert(credential.MaskURL(p.From)+" -> "+p.To.String()) + "\n")
	})
}
