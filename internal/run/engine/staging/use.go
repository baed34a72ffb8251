package staging

import (
	"fmt"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module/fileuse"
	"muster/internal/run/action"
	"muster/internal/run/action/catalog"
)

// Kind is what a task does, as far as run_once cares.
type Kind = fileuse.Kind

// The kinds of task, which package fileuse explains.
const (
	Opaque    = fileuse.Opaque
	Download  = fileuse.Download
	Unpack    = fileuse.Unpack
	Checkout  = fileuse.Checkout
	Write     = fileuse.Write
	Send      = fileuse.Send
	Read      = fileuse.Read
	Folder    = fileuse.Folder
	Remove    = fileuse.Remove
	Look      = fileuse.Look
	Request   = fileuse.Request
	Assertion = fileuse.Assertion
	Variables = fileuse.Variables
)

// Use is what one run of a task does with files: what its action declares, or else a guess.
type Use struct {
	fileuse.Use
	// logs are files that a command adds to, which belong to no variant.
	logs []string
	// content is the same for downloads that give the same file.
	content string
}

// UseOf reads the arguments of an action, which goes by its full name. They may be unrendered.
func UseOf(name string, args *value.Dict) Use {
	traits := catalog.Traits(name)
	switch traits.Purpose {
	case action.Checks:
		return Use{Use: fileuse.Use{Kind: Assertion}}
	case action.SetsVariables:
		return Use{Use: fileuse.Use{Kind: Variables}}
	}
	use := Use{Use: traits.Files(args)}
	switch {
	case use.Undeclared:
		use.guessFromOptions(args)
	case use.Command != nil:
		use.guessFromCommand()
	case use.Kind == Download:
		use.content = contentOf(use.Checksum, args)
	}
	return use
}

// contentOf identifies a download by its checksum, or else by the options that may change the server's answer.
func contentOf(checksum string, args *value.Dict) (content string) {
	if checksum != "" && !strings.Contains(checksum, "://") {
		// One checksum beside the addresses of two architectures is a mistake, which the second download is to show.
		return fmt.Sprint(checksum, CPUsIn(args.Text("url")))
	}
	if !args.Has("url") {
		return ""
	}
	for _, option := range []string{"url", "headers", "body", "url_username", "username", "user", "decompress"} {
		if v, ok := args.Get(option); ok {
			content += option + value.Repr(v)
		}
	}
	return content
}

// Same reports whether two downloads are known to give the same file.
func (u Use) Same(other Use) bool { return u.content != "" && u.content == other.content }

func (u Use) writes() bool { return u.Kind == Download || u.Kind == Unpack || u.Kind == Write }

// overwrite changes the arguments so that the task does not take another variant's file for its own.
func (j *Run) overwrite() {
	j.Args.Delete("creates")
	j.Args.Delete("keep_newer")
	// A download with a checksum replaces a file that differs by itself.
	if j.Forcible && (j.Checksum == "" || j.Extra) {
		j.Args.Set("force", value.Bool(true))
	}
}

func isSet(args *value.Dict, option string, fallback bool) bool {
	v, _ := args.Get(option)
	if set, ok := value.ParseBool(v); ok && !value.IsNone(v) {
		return set
	}
	return fallback
}
