package staging

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py/shellwords"
)

// moduleUse guesses what a module that muster knows nothing of does with files.
func moduleUse(args *value.Dict) Use {
	use := Use{outputs: given(args, "dest", "creates", "archive_path")}
	value.MapStrings(args, func(text value.Str) value.Str {
		switch {
		case strings.Contains(text.S, "\n"), slices.Contains(use.outputs, text.S):
		case strings.Contains(text.S, "://"):
			use.urls = append(use.urls, text.S)
		case strings.Contains(text.S, "/"):
			use.reads = append(use.reads, text.S)
		}
		return text
	})
	if use.outputs == nil {
		use.outputs = given(args, "path")
	}
	return use
}

func scriptUse(args *value.Dict) Use {
	use := commandUse(args)
	use.option, use.folder = "cmd", "files"
	if args.Has("_raw_params") {
		use.option = "_raw_params"
	}
	if words, _ := shellwords.Split(args.Text(use.option)); len(words) > 0 {
		use.source = words[0]
	}
	return use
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

// commandUse guesses from a command line which files it reads and writes.
func commandUse(args *value.Dict) Use {
	var commands [][]string
	if argv := args.List("argv"); argv != nil {
		commands = append(commands, nil)
		for _, word := range argv.Items() {
			commands[0] = append(commands[0], value.Text(word))
		}
	}
	// Quotes count for nothing, since what they hold may be a command line too.
	line := strings.NewReplacer(`"`, "", "'", "", "\\\n", " ").Replace(cmp.Or(args.Text("_raw_params"), args.Text("cmd")))
	for _, command := range commandEnds.Split(redirections.ReplaceAllString(line, " $0 "), -1) {
		commands = append(commands, strings.Fields(command))
	}
	reader := lineReader{Use: Use{command: true}, dir: args.Text("chdir")}
	for _, created := range given(args, "creates") {
		reader.outputs = append(reader.outputs, reader.locate(created))
	}
	for _, words := range commands {
		reader.read(words)
	}
	// A path with a space in it is one word only where quotes count.
	words, _ := shellwords.Split(cmp.Or(args.Text("_raw_params"), args.Text("cmd")))
	for _, word := range words {
		if strings.Contains(word, " ") {
			reader.reads = append(reader.reads, reader.locate(word))
		}
	}
	return reader.Use
}

type lineReader struct {
	Use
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
			r.urls = append(r.urls, word)
		case before == ">>":
			r.logs = append(r.logs, r.locate(word))
		case outputFlags.MatchString(before), i > 0 && i == len(words)-1 && slices.Contains(copiers, path.Base(words[0])):
			r.outputs = append(r.outputs, r.locate(word))
		case placeFlags.MatchString(before):
			r.outputs, r.reads = append(r.outputs, r.locate(word)), append(r.reads, r.locate(word))
		case i > 0 || strings.Contains(word, "/"):
			r.reads = append(r.reads, r.locate(strings.TrimPrefix(word, "@")))
		}
		before = word
	}
}
