package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"muster/internal/artifact"
	"muster/internal/artifact/bundle"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/base/credential"
	"muster/internal/record/report"
	"muster/internal/session"
)

const defaultBundle = "muster-bundle.tar"

func (a *app) bundleCommand() *cobra.Command {
	command := &cobra.Command{Use: "bundle", Short: "Carry the locked files and images as one archive"}
	command.AddCommand(a.bundleCreateCommand(), a.bundleVerifyCommand(), a.bundlePushCommand())
	return command
}

func bundlePath(words []string) string {
	return append(words[:len(words):len(words)], defaultBundle)[0]
}

func (a *app) bundleCreateCommand() *cobra.Command {
	var lockPath string
	command := &cobra.Command{
		Use:   "create [FILE]",
		Short: "Write all that the lock file lists to an OCI layout archive (default " + defaultBundle + ")",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(command *cobra.Command, words []string) error {
			settings, err := a.settings()
			if err != nil {
				return err
			}
			lock, err := lockfile.Read(lockPath)
			if err != nil {
				return session.Unparsable(err)
			}
			entries, err := bundle.Create(command.Context(), artifact.OptionsFrom(settings.Muster), lock, bundlePath(words))
			if err != nil {
				return err
			}
			return a.Print(fmt.Sprintf("Wrote %s to %s.\n", report.Count(len(entries), "artifact"), bundlePath(words)))
		},
	}
	registerLockFile(command, &lockPath)
	return command
}

func (a *app) bundleVerifyCommand() *cobra.Command {
	var lockPath string
	command := &cobra.Command{
		Use:   "verify [FILE]",
		Short: "Check every byte of a bundle, and list what it holds",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, words []string) error {
			carried, err := bundle.Open(bundlePath(words))
			if err != nil {
				return session.Unparsable(err)
			}
			defer carried.Close()
			if lockPath != "" {
				lock, err := lockfile.Read(lockPath)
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
	command.Flags().StringVar(&lockPath, "lock-file", "", "also check that the bundle holds all that the lock file at this `path` lists")
	return command
}

func listBundle(carried *bundle.Bundle) string {
	var out strings.Builder
	for _, e := range carried.Listed {
		fmt.Fprintf(&out, "%-10s %10s  %s", e.Kind, report.Bytes(e.Size), e.Name())
		if e.Kind != store.Image {
			out.WriteString("  " + e.String())
		}
		out.WriteByte('\n')
	}
	fmt.Fprintf(&out, "%s is intact, and holds %s.\n", carried.Path(), report.Count(len(carried.Listed), "artifact"))
	return out.String()
}

func (a *app) bundlePushCommand() *cobra.Command {
	var insecure bool
	command := &cobra.Command{
		Use:     "push REGISTRY [FILE]",
		Short:   "Copy a bundle's images and files into a registry",
		Example: "  muster bundle push registry.example.com/mirror site.tar",
		Args:    cobra.RangeArgs(1, 2),
		RunE: func(command *cobra.Command, words []string) error {
			return a.pushBundle(command.Context(), words[0], bundlePath(words[1:]), insecure)
		},
	}
	command.Flags().BoolVar(&insecure, "insecure", false, "allow plain HTTP, and any certificate")
	return command
}

func (a *app) pushBundle(ctx context.Context, under, path string, insecure bool) error {
	settings, err := a.settings()
	if err != nil {
		return err
	}
	carried, err := bundle.Open(path)
	if err != nil {
		return session.Unparsable(err)
	}
	defer carried.Close()
	client := &registry.Client{Settings: registry.SettingsFrom(settings.Muster), Access: registry.Access{Insecure: insecure}}
	return carried.Push(ctx, client, under, func(p bundle.Pushed) error {
		return a.Print(report.Inert(credential.MaskURL(p.From)+" -> "+p.To.String()) + "\n")
	})
}
