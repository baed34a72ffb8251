package command

import (
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
)

// Line is a command, whose words may name files and images. It is given as Text or as Argv.
type Line struct {
	Text string
	Argv []string
	// Shell says that a shell reads Text.
	Shell bool
	// Stdin is its input.
	Stdin  string
	Unless module.Unless
}

// Script is a program that muster searches for signs of fetching, but does not follow.
type Script struct {
	Text string
	// File says that the first word of Text is a file of the controller's, which holds the program.
	File bool
}

// Line returns the command that the arguments give.
func (a Args) Line() Line {
	return Line{
		Text: a.line(), Argv: a.Argv.Value, Shell: a.UsesShell, Stdin: a.Stdin,
		Unless: module.Unless{Exists: a.Creates, Missing: a.Removes, Dir: a.Chdir, Glob: true},
	}
}

// Artifacts returns the command.
func (a Args) Artifacts() []module.Artifact { return []module.Artifact{a.Line()} }

// Files leaves the files to be guessed from the command.
func (a Args) Files() fileuse.Use {
	return fileuse.Use{Command: &fileuse.Command{Line: a.line(), Argv: a.Argv.Value, Dir: string(a.Chdir), Creates: string(a.Creates)}}
}
