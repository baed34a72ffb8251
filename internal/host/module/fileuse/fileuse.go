// Package fileuse describes what one call of a module does with files. A run_once task that differs between hosts
// needs this, so that each host is sent the file that was made for it.
package fileuse

import "strings"

// Kind is the sort of work that a call does.
type Kind uint8

// The kinds of work.
const (
	// Opaque calls, such as commands, may do anything to any file.
	Opaque Kind = iota
	// Download writes one file, and Unpack the members of an archive.
	Download
	Unpack
	// Checkout fetches something of which two versions cannot share a place: a repository or an image.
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

// Fetches reports whether calls of this kind download or unpack.
func (k Kind) Fetches() bool { return k == Download || k == Unpack || k == Checkout }

// Use is what one call does with files.
type Use struct {
	Kind Kind
	// Dest is where the call writes. DestOnController says that it is on the controller, wherever the task acts.
	Dest             string
	DestOnController bool
	// Source is the controller's file that the call sends.
	Source Source
	// Reads are paths on the machine that acts, and Lists are folders there whose content the call lists.
	Reads, Lists []string
	// ReadsOnHost says that Reads are on the task's own host, although another machine acts.
	ReadsOnHost bool
	// Outputs are the paths that an Opaque call is expected to write.
	Outputs []string
	URLs    []string

	// Checksum is that of a download. A Forcible one may leave an existing file alone, unless it is given `force`.
	Checksum string
	Forcible bool

	// Command is set for a call that runs a program, whose files have to be guessed from its words.
	Command *Command
	// Undeclared says that the module has not described this call, so its files have to be guessed from its options.
	Undeclared bool
}

// Source is a file on the controller, which Option names and which is searched for in Folder, such as "templates".
type Source struct{ Path, Option, Folder string }

// Command is a command line, given as Line or as Argv, with the task's `chdir` and `creates`.
type Command struct {
	Line         string
	Argv         []string
	Dir, Creates string
}

// From adds the `src` option of a call: a file in the controller's folder or, when remote, a path or a URL.
func (u Use) From(src, folder string, remote bool) Use {
	switch {
	case src == "":
	case !remote:
		u.Source = Source{src, "src", folder}
	case strings.Contains(src, "://"):
		u.URLs = []string{src}
	default:
		u.Reads = []string{src}
	}
	return u
}

// Downloading returns the use of a call that saves a URL.
func Downloading(url, dest, checksum string, forcible bool) Use {
	use := Use{Kind: Download, Dest: dest, Checksum: checksum, Forcible: forcible}
	if path, local := strings.CutPrefix(url, "file://"); local {
		use.Reads = []string{path}
	} else {
		use.URLs = []string{url}
	}
	return use
}

// Paths returns those of some options that are set.
func Paths[T ~string](options ...T) (paths []string) {
	for _, option := range options {
		if option != "" {
			paths = append(paths, string(option))
		}
	}
	return paths
}
