package staging

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
)

// Kind is what a task does, as far as run_once cares.
type Kind uint8

// The kinds of task.
const (
	// Opaque tasks, such as commands, may do anything to any file.
	Opaque Kind = iota
	// Download writes one file, and Unpack the members of an archive.
	Download
	Unpack
	// Checkout fetches something of which two variants cannot share a place: a repository or an image.
	Checkout
	// Write makes a file out of others.
	Write
	// Send passes the controller's files on, and Read returns a file's content.
	Send
	Read
	// Folder makes a folder, or sets a path's owner and mode.
	Folder
	Remove
	// Look asks about paths, and Request reads a web address.
	Look
	Request
	Assertion
	// Variables tasks only set variables.
	Variables
)

// Fetches reports whether tasks of this kind download or unpack.
func (k Kind) Fetches() bool { return k == Download || k == Unpack || k == Checkout }

func (k Kind) writes() bool { return k == Download || k == Unpack || k == Write }

// Use is what one run of a task does with files.
type Use struct {
	Kind Kind
	// Dest is where the task writes.
	Dest string
	// destOnController says that Dest is on the controller, wherever the task acts.
	destOnController bool
	// readsOnHost says that the task reads its own host's files, although it acts on another machine.
	readsOnHost bool
	// source is the controller's file that the task sends, which is named in option and searched for in folder.
	source, option, folder string
	// reads are paths on the machine that acts. Of an opaque task they are guesses, as are its outputs.
	reads, outputs []string
	// logs are files that a command adds to, which belong to no variant.
	logs []string
	urls []string
	// content is the same for downloads that give the same file.
	content string
	// forcible downloads leave an existing file alone unless they have `force`. Vouched ones replace it if its checksum differs.
	forcible, vouched bool
	// lists are folders whose content the task lists.
	lists []string
	// command says that the task runs a program, which may also read files that it does not name.
	command bool
}

// UseOf reads the finished arguments of an action, which goes by its full name.
func UseOf(action string, args *value.Dict) Use {
	src, dest := args.Text("src"), args.Text("dest")
	switch strings.TrimPrefix(action, "ansible.builtin.") {
	case "get_url":
		return download(args, true)
	case "muster.builtin.artifact":
		if isSet(args, "unpack", false) {
			return Use{Kind: Checkout, Dest: dest}
		}
		return download(args, false)
	case "uri":
		return request(args)
	case "unarchive":
		return withSource(Use{Kind: Unpack, Dest: dest}, src, "files", isSet(args, "remote_src", !isSet(args, "copy", true)))
	case "copy":
		return withSource(written(args), src, "files", isSet(args, "remote_src", false))
	case "assemble":
		return withSource(Use{Kind: Write, Dest: dest}, src, "files", isSet(args, "remote_src", true))
	case "template":
		return withSource(written(args), src, "templates", false)
	case "fetch":
		return Use{Kind: Write, Dest: dest, destOnController: true, reads: []string{src}}
	case "slurp":
		return Use{Kind: Read, reads: []string{cmp.Or(src, args.Text("path"))}}
	case "ansible.posix.synchronize":
		if args.Text("mode") == "pull" {
			return Use{reads: []string{src}, readsOnHost: true, outputs: []string{dest}}
		}
		return Use{Kind: Send, source: src, option: "src", folder: "files"}
	case "git", "community.general.maven_artifact":
		return Use{Kind: Checkout, Dest: dest}
	case "community.docker.docker_image", "community.docker.docker_image_pull", "containers.podman.podman_image", "muster.builtin.image":
		if onlyPulls(args) {
			return Use{Kind: Checkout, Dest: cmp.Or(args.Text("name"), args.Text("reference")) + ":" + args.Text("tag")}
		}
	case "file":
		return pathUse(args)
	case "stat":
		return Use{Kind: Look, reads: []string{pathOf(args)}}
	case "find":
		paths, _ := args.Get("paths")
		use := Use{Kind: Look, lists: given(args, "path", "name")}
		value.MapStrings(paths, func(path value.Str) value.Str {
			use.lists = append(use.lists, path.S)
			return path
		})
		return use
	case "assert", "fail":
		return Use{Kind: Assertion}
	case "set_fact":
		return Use{Kind: Variables}
	case "include_vars":
		option := "file"
		if args.Has("_raw_params") {
			option = "_raw_params"
		}
		return Use{Kind: Variables, source: args.Text(option), option: option, folder: "vars"}
	case "command", "shell", "raw":
		return commandUse(args)
	case "script":
		return scriptUse(args)
	}
	return moduleUse(args)
}

func isSet(args *value.Dict, option string, fallback bool) bool {
	v, _ := args.Get(option)
	if set, ok := value.ParseBool(v); ok && !value.IsNone(v) {
		return set
	}
	return fallback
}

func download(args *value.Dict, forcible bool) Use {
	checksum := args.Text("checksum")
	use := Use{Kind: Download, Dest: args.Text("dest"), forcible: forcible, vouched: checksum != ""}
	switch {
	case use.vouched && !strings.Contains(checksum, "://"):
		// One checksum beside the addresses of two architectures is a mistake, which the second download is to show.
		use.content = fmt.Sprint(checksum, CPUsIn(args.Text("url")))
	case args.Has("url"):
		for _, option := range []string{"url", "headers", "body", "url_username", "username", "user", "decompress"} {
			if v, ok := args.Get(option); ok {
				use.content += option + value.Repr(v)
			}
		}
	}
	if path, local := strings.CutPrefix(args.Text("url"), "file://"); local {
		use.reads = []string{path}
	} else {
		use.urls = []string{args.Text("url")}
	}
	return use
}

func request(args *value.Dict) Use {
	reads := slices.Contains([]string{"", "GET", "HEAD", "OPTIONS"}, strings.ToUpper(args.Text("method")))
	switch {
	case reads && args.Has("dest"):
		return download(args, true)
	case reads:
		return Use{Kind: Request, urls: []string{args.Text("url")}}
	}
	return withSource(Use{outputs: given(args, "dest")}, args.Text("src"), "files", isSet(args, "remote_src", false))
}

func written(args *value.Dict) Use {
	// These run a program, leave another file, or must keep the one that is there.
	if args.Text("validate") != "" || isSet(args, "backup", false) || !isSet(args, "force", true) {
		return Use{outputs: given(args, "dest")}
	}
	return Use{Kind: Write, Dest: args.Text("dest")}
}

func withSource(use Use, src, folder string, remote bool) Use {
	switch {
	case src == "":
	case !remote:
		use.source, use.option, use.folder = src, "src", folder
	case strings.Contains(src, "://"):
		use.urls = []string{src}
	default:
		use.reads = []string{src}
	}
	return use
}

func onlyPulls(args *value.Dict) bool {
	for _, option := range []string{"build", "path", "load_path", "archive_path", "repository"} {
		if args.Has(option) {
			return false
		}
	}
	return !isSet(args, "push", false) && cmp.Or(args.Text("state"), "present") == "present" && cmp.Or(args.Text("source"), "pull") == "pull"
}

func pathOf(args *value.Dict) string {
	return cmp.Or(args.Text("path"), args.Text("dest"), args.Text("name"))
}

func pathUse(args *value.Dict) Use {
	switch path := pathOf(args); args.Text("state") {
	case "", "file", "directory":
		return Use{Kind: Folder, Dest: path}
	case "absent":
		return Use{Kind: Remove, Dest: path}
	default:
		return Use{reads: given(args, "src"), outputs: []string{path}}
	}
}

// given returns the values of those options that are set.
func given(args *value.Dict, options ...string) (values []string) {
	for _, option := range options {
		if text := args.Text(option); text != "" {
			values = append(values, text)
		}
	}
	return values
}

// Same reports whether two downloads are known to give the same file.
func (u Use) Same(other Use) bool { return u.content != "" && u.content == other.content }

// overwrite changes the arguments so that the task does not take another variant's file for its own.
func (j *Run) overwrite() {
	j.Args.Delete("creates")
	j.Args.Delete("keep_newer")
	if j.forcible && (!j.vouched || j.Extra) {
		j.Args.Set("force", value.Bool(true))
	}
}
