// Command manual writes muster's man pages and shell completions below a folder such as /usr/share: manual FOLDER
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"muster/internal/cli"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: manual FOLDER")
	}
	share, root := os.Args[1], cli.Commands()
	err := errors.Join(
		write(share+"/bash-completion/completions/muster", func(w io.Writer) error { return cli.WriteBashCompletion(w, root) }),
		write(share+"/fish/vendor_completions.d/muster.fish", func(w io.Writer) error { return root.GenFishCompletion(w, true) }),
		write(share+"/zsh/site-functions/_muster", root.GenZshCompletion),
		writePages(share+"/man/man1", root),
	)
	if err != nil {
		log.Fatal(err)
	}
}

func write(path string, generate func(io.Writer) error) error {
	var content bytes.Buffer
	return errors.Join(generate(&content), os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, content.Bytes(), 0o644))
}

func writePages(dir string, command *cobra.Command) error {
	err := write(filepath.Join(dir, pageName(command)+".1.gz"), func(w io.Writer) error {
		packed := gzip.NewWriter(w)
		_, err := io.WriteString(packed, page(command))
		return errors.Join(err, packed.Close())
	})
	for _, child := range children(command) {
		err = errors.Join(err, writePages(dir, child))
	}
	return err
}

func children(command *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(command.Commands()), func(child *cobra.Command) bool { return !child.IsAvailableCommand() })
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

func page(command *cobra.Command) string {
	var options, commands strings.Builder
	describe := func(flag *pflag.Flag) { options.WriteString(option(flag)) }
	command.LocalFlags().VisitAll(describe)
	command.InheritedFlags().VisitAll(describe)
	for _, child := range children(command) {
		fmt.Fprintf(&commands, ".TP\n.BR %s (1)\n%s\n", pageName(child), escape(child.Short))
	}

	text := fmt.Sprintf(".TH %s 1 \"\" muster\n.SH NAME\n%s \\- %s\n", strings.ToUpper(pageName(command)), pageName(command), command.Short)
	for _, section := range [][2]string{
		{"SYNOPSIS", escape(command.UseLine())},
		{"DESCRIPTION", escape(command.Long)},
		{"COMMANDS", commands.String()},
		{"OPTIONS", options.String()},
		{"EXAMPLES\n.nf", escape(command.Example)},
	} {
		if section[1] != "" {
			text += ".SH " + section[0] + "\n" + strings.TrimSuffix(section[1], "\n") + "\n.fi\n"
		}
	}
	return text
}

func option(flag *pflag.Flag) string {
	if flag.Hidden {
		return ""
	}
	names := "--" + flag.Name
	if flag.Shorthand != "" {
		names = "-" + flag.Shorthand + ", " + names
	}
	argument, usage := pflag.UnquoteUsage(flag)
	if flag.NoOptDefVal != "" {
		argument = ""
	}
	return fmt.Sprintf(".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", escape(names), argument, escape(usage))
}

// escape keeps roff from reading text as requests, and its hyphens from becoming dashes.
func escape(text string) string {
	if text == "" {
		return ""
	}
	return `\&` + strings.NewReplacer(`\`, `\e`, "-", `\-`, "\n", "\n\\&").Replace(text)
}
