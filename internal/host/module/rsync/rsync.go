// Package rsync has the half of ansible.posix.synchronize that runs rsync.
package rsync

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/shellwords"
)

// Name is the module's full name.
const Name = "ansible.posix.synchronize"

// Connection holds the options that the action turns into Src, Dest and Shell.
type Connection struct {
	Mode          string `arg:"mode" default:"push" oneof:"push,pull"`
	Port          int    `arg:"dest_port"`
	PrivateKey    string `arg:"private_key"`
	SetRemoteUser bool   `arg:"set_remote_user" default:"true"`
	UseSSHArgs    bool   `arg:"use_ssh_args" default:"false"`
	Multiplexing  bool   `arg:"ssh_connection_multiplexing" default:"false"`
	VerifyHost    bool   `arg:"verify_host" default:"false"`
}

type arguments struct {
	Src  module.Path `arg:"src,required"`
	Dest module.Path `arg:"dest,required"`
	Connection
	// Shell and Program come from the action.
	Shell   string      `arg:"_rsh"`
	Program module.Path `arg:"_local_rsync_path" default:"rsync"`

	Archive      bool `arg:"archive" default:"true"`
	Checksum     bool `arg:"checksum" default:"false"`
	Compress     bool `arg:"compress" default:"true"`
	CopyLinks    bool `arg:"copy_links" default:"false"`
	DelayUpdates bool `arg:"delay_updates" default:"true"`
	Delete       bool `arg:"delete" default:"false"`
	Dirs         bool `arg:"dirs" default:"false"`
	ExistingOnly bool `arg:"existing_only" default:"false"`
	Partial      bool `arg:"partial" default:"false"`

	// These follow Archive unless they are set.
	Recursive module.Opt[bool] `arg:"recursive"`
	Links     module.Opt[bool] `arg:"links"`
	Perms     module.Opt[bool] `arg:"perms"`
	Times     module.Opt[bool] `arg:"times"`
	Owner     module.Opt[bool] `arg:"owner"`
	Group     module.Opt[bool] `arg:"group"`

	RemoteProgram string        `arg:"rsync_path"`
	Timeout       int           `arg:"rsync_timeout" default:"0"`
	Extra         []string      `arg:"rsync_opts" default:""`
	LinkDest      []module.Path `arg:"link_dest"`
}

type outcome struct {
	Msg   string       `key:"msg"`
	RC    int          `key:"rc"`
	Cmd   string       `key:"cmd"`
	Lines []string     `key:"stdout_lines"`
	Diff  *module.Diff `key:"diff,omitempty"`
}

// marker starts each line on which rsync reports a change.
const marker = "<<CHANGED>>"

func (a arguments) Files() fileuse.Use {
	if a.Mode == "pull" {
		return fileuse.Use{Reads: []string{string(a.Src)}, ReadsOnHost: true, Outputs: []string{string(a.Dest)}}
	}
	return fileuse.Use{Kind: fileuse.Send}.From(string(a.Src), "files", false)
}

// Synchronize is the module.
func Synchronize() *module.Module { return module.Define(Name, plan).Forked() }

func plan(_ context.Context, h *module.Host, a arguments) (module.Plan, error) {
	command, err := a.command(h)
	if err != nil {
		return module.Plan{}, err
	}
	if err := h.NeedFork(); err != nil {
		return module.Plan{}, err
	}
	data := &outcome{Cmd: shellwords.Join(command)}
	return module.Steps(data, func(ctx context.Context, result *module.Result) error {
		out, err := h.Exec(ctx, command...)
		if err != nil {
			return err
		}
		if out.RC != 0 {
			return module.Failf("%s", out.Stderr).Set("rc", out.RC).Set("cmd", data.Cmd)
		}
		if result.Changed = strings.Contains(out.Stdout, marker); len(a.LinkDest) > 0 {
			// With -vv every file is listed, and a dot marks those that needed nothing.
			result.Changed = !strings.Contains(out.Stdout, marker+".")
		}
		data.Msg = strings.ReplaceAll(out.Stdout, marker, "")
		data.Lines = strings.FieldsFunc(data.Msg, func(r rune) bool { return r == '\n' })
		if h.Diff {
			data.Diff = &module.Diff{Prepared: data.Msg}
		}
		return nil
	}), nil
}

func (a arguments) command(h *module.Host) ([]string, error) {
	src, dest := string(a.Src), string(a.Dest)
	if strings.HasPrefix(src, "rsync://") && strings.HasPrefix(dest, "rsync://") {
		return nil, module.Failf("either src or dest must be a localhost").Set("rc", 1)
	}
	program, err := h.LookPath(string(a.Program))
	if err != nil {
		return nil, err
	}
	// One item may hold several words.
	extra, err := shellwords.Split(strings.Join(a.Extra, " "))
	if err != nil {
		return nil, fmt.Errorf("rsync_opts: %w", err)
	}
	links, err := a.hardLinks(h)
	ownShell := slices.ContainsFunc(extra, func(word string) bool { return strings.HasPrefix(word, "--rsh") })
	when := module.When
	return slices.Concat([]string{program},
		when(a.DelayUpdates, "--delay-updates", "-F"), when(a.Compress, "--compress"), when(a.Timeout != 0, fmt.Sprint("--timeout=", a.Timeout)),
		when(h.Check, "--dry-run"), when(a.Delete, "--delete-after"), when(a.ExistingOnly, "--existing"), when(a.Checksum, "--checksum"),
		when(a.CopyLinks, "--copy-links"), a.preserved(), when(a.Dirs, "--dirs"), when(a.Shell != "" && !ownShell, "--rsh="+a.Shell),
		when(a.RemoteProgram != "", "--rsync-path="+a.RemoteProgram), extra, when(a.Partial, "--partial"), links,
		[]string{"--out-format=" + marker + "%i %n%L"}, when(strings.HasPrefix(src, "-") || strings.HasPrefix(dest, "-"), "--"), []string{src, dest},
	), err
}

// preserved returns --archive and the exceptions to it, or else what is wanted of it.
func (a arguments) preserved() []string {
	words, prefix := module.When(a.Archive, "--archive"), "--"
	if a.Archive {
		prefix = "--no-"
	}
	names := [...]string{"recursive", "links", "perms", "times", "owner", "group"}
	for i, option := range [...]module.Opt[bool]{a.Recursive, a.Links, a.Perms, a.Times, a.Owner, a.Group} {
		words = append(words, module.When(option.Or(a.Archive) != a.Archive, prefix+names[i])...)
	}
	return words
}

func (a arguments) hardLinks(h *module.Host) ([]string, error) {
	words := module.When(len(a.LinkDest) > 0, "-H", "-vv")
	parent := h.Abs(filepath.Dir(string(a.Dest)))
	for _, given := range a.LinkDest {
		dir := h.Abs(string(given))
		if strings.HasPrefix(parent+"/", dir+"/") {
			return nil, errors.New("Hardlinking into a subdirectory of the source would cause recursion. " + parent + " and " + string(a.Dest))
		}
		words = append(words, "--link-dest="+dir)
	}
	return words, nil
}
