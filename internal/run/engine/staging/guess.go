package staging

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/shellwords"
)

// guessFromOptions is for a module that does not say what it does with files.
func (u *Use) guessFromOptions(args *value.Dict) {
	u.Outputs = fileuse.Paths(args.Text("dest"), args.Text("creates"), args.Text("archive_path"))
	value.MapStrings(args, func(text value.Str) value.Str {
		switch {
		case strings.Contains(text.S, "\n"), slices.Contains(u.Outputs, text.S):
		case strings.Contains(text.S, "://"):
			u.URLs = append(u.URLs, text.S)
		case strings.Contains(text.S, "/"):
			u.Reads = append(u.Reads, text.S)
		}
		return text
	})
	if u.Outputs == nil {
		u.Outputs = fileuse.Paths(args.Text("path"))
	}
}

var (
	commandEnds  = regexp.MustCompile("[;|&\n()`]+")
	redirections = regexp.MustCompile(`[<>]+`)

	// These programs neither read a file's content nor write any.
	housekeeping = []string{"rm", "rmdir", "mkdir", "chmod", "chown", "chgrp", "ls", "test", "[", "stat"}
	// These write their last argument.
	copiers = []string{"cp", "mv", "ln", "install", "rsync", "tee", "touch"}
	// What follows an output flag is written. What follows a place flag may be read as well.
	outputFlags = regexp.MustCompile(`^(>|-[a-zA-Z]*[oO]|-?[a-z]*c[a-z]*f|of|--(out|dest|prefix)[a-z-]*)$`)
	placeFlags  = regexp.MustCompile(`^(-[CdP]|--directory[a-z-]*)$`)
)

// guessFromCommand guesses from a command line which files it reads and writes.
func (u *Use) guessFromCommand() {
	commands := [][]string{u.Command.Argv}
	// Quotes count for nothing, since what they hold may be a command line too.
	line := strings.NewReplacer(`"`, "", "'", "", "\\\n", " ").Replace(u.Command.Line)
	for _, command := range commandEnds.Split(redirections.ReplaceAllString(line, " $0 "), -1) {
		commands = append(commands, strings.Fields(command))
	}
	reader := lineReader{Use: u, dir: u.Command.Dir}
	for _, created := range fileuse.Paths(u.Command.Creates) {
		reader.Outputs = append(reader.Outputs, reader.locate(created))
	}
	for _, words := range commands {
		reader.read(words)
	}
	// A path with a space in it is one word only where quotes count.
	words, _ := shellwords.Split(u.Command.Line)
	for _, word := range words {
		if strings.Contains(word, " ") {
			reader.Reads = append(reader.Reads, reader.locate(word))
		}
	}
}

type lineReader struct {
	*Use
	dir string
}

func (r *lineReader) locate(word string) string {
	if r.dir == "" || strings.ContainsAny(word[:1], "/~$") {
		return word
	}
	return path.Join(r.dir, word)
}

func (r *lineReader) read(words []string) {
	if len(words) == 0 || slices.Contains(housekeeping, path.Base(words[0])) && !slices.Contains(words, ">") {
		return
	}
	if len(words) == 2 && words[0] == "cd" {
		r.dir = r.locate(words[1])
		return
	}
	before := ""
	for i, word := range words {
		if name, rest, assigns := strings.Cut(word, "="); assigns && !strings.Contains(name, "/") {
			before, word = name, rest
		}
		switch {
		case word == "", word[0] == '-', word[0] == '<', word[0] == '>':
		case strings.Contains(word, "://"):
			r.URLs = append(r.URLs, word)
		case before == ">>":
			r.logs = append(r.logs, r.locate(word))
		case outputFlags.MatchString(before), i > 0 && i == len(words)-1 && slices.Contains(copiers, path.Base(words[0])):
			r.Outputs = append(r.Outputs, r.locate(word))
		case placeFlags.MatchString(before):
			r.Outputs, r.Reads = append(r.Outputs, r.locate(word)), append(r.Reads, r.locate(word))
		case i > 0 || strings.Contains(word, "/"):
			r.Reads = append(r.Reads, r.locate(strings.TrimPrefix(word, "@")))
		}
		before = word
	}
}
