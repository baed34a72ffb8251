// Package hook lets the controller stand in for the network while a user's command runs.
//
// A small program, the hook, is put in front of each curl, docker or the like in the command. It reports the words that the
// shell has expanded, and then runs the host's own program with the changes that the controller answers with.
package hook

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"muster/internal/host/module/git/standin"
)

// The inputs of a call that has hooks. PlanInput is a Plan, and AskInput answers a Call with an Answer, all as JSON.
const (
	PlanInput = "hook plan"
	AskInput  = "hook answers"
	// BodiesInput gives the content of the File whose ID it is asked for.
	BodiesInput = "hook bodies"
)

// maxQuestion is the size beyond which a Call is put in a file, whose path is then the question.
const maxQuestion = 16 << 10

// BodyInput takes the place of BodiesInput in a background job.
func BodyInput(id int) string { return "hook body " + strconv.Itoa(id) }

// Plan says where hooks go.
type Plan struct {
	Places []Place
	// Prepared are the answers of a background job, which cannot ask.
	Prepared []Answer
}

// Place is the start of a program's name. A command that is one text has only the word 0.
type Place struct {
	Word int
	// Offset is in the word, which is a script. It is Whole when the word is the name.
	Offset int
}

// Whole is an Offset.
const Whole = -1

// Nested is the site of a call that a downloaded script makes.
const Nested = -1

// Call is a program that is about to run.
type Call struct {
	// Site is the index of a Place, or Nested.
	Site  int
	Words []string
	Dir   string
	Env   []string
	// Stdin is a file that holds the program's input, once an Answer has asked for it.
	Stdin string
}

// Answer says what becomes of a Call. The zero value lets it run as it is.
type Answer struct {
	Site int
	// NeedsStdin asks for the Call again, with its Stdin.
	NeedsStdin bool
	Edits      []Edit
	Files      []File
	// Document is put in a file, for which Staged stands.
	Document string
	// Repositories are for a `git clone`, whose Edits have GitOptions.
	Repositories []standin.Offer
	// User may read the files, beside root and the call's own.
	User string
	// Nests has the curl and wget that the program starts ask too.
	Nests bool
	// Instead, when set, is what the hook prints and exits with. The program does not run.
	Instead *Outcome
}

// Outcome is how a program ends.
type Outcome struct {
	RC             int
	Stdout, Stderr string
}

// Edit replaces a word. One whose Old is empty adds words at the end.
type Edit struct {
	At  int
	Old string
	New []string
}

// These stand in an Edit for the address at which the files are served, which a slash and a file's ID follow,
// and for the path of the Document.
const (
	Server = "\uE001"
	Staged = "\uE002"
)

// GitOptions stands in an Edit for the words that lead git to the Repositories.
const GitOptions = "\uE002"

// File is a server's answer to a download.
type File struct {
	ID int
	// Origin is the scheme and the server that the command has named.
	Origin string
	Status int
	Header http.Header
	Size   int64
}

// apply returns the edited words, or false if the answer is for others.
func (a Answer) apply(words []string) ([]string, bool) {
	edited := make([][]string, len(words)+1)
	for i := range words {
		edited[i] = words[i : i+1]
	}
	for _, e := range a.Edits {
		if e.Old == "" {
			edited[len(words)] = append(edited[len(words)], e.New...)
			continue
		}
		// A prepared answer could not know how many words the shell would make of a variable.
		if e.At >= len(words) || words[e.At] != e.Old {
			if e.At = slices.Index(words, e.Old); e.At < 0 {
				return nil, false
			}
		}
		edited[e.At] = e.New
	}
	return slices.Concat(edited...), true
}

// Insert returns the words of a command with program, the hook, at each place.
func Insert(words []string, places []Place, program string) ([]string, error) {
	sites := make([]int, len(places))
	for site := range sites {
		sites[site] = site
	}
	// From the end, so that no place moves before its turn.
	slices.SortFunc(sites, func(a, b int) int {
		return cmp.Or(places[b].Word-places[a].Word, places[b].Offset-places[a].Offset)
	})
	words = slices.Clone(words)
	for _, site := range sites {
		switch p := places[site]; {
		case p.Word < 0 || p.Word >= len(words) || p.Offset < Whole || p.Offset > len(words[p.Word]):
			return nil, fmt.Errorf("the command has no place %v", p)
		case p.Offset == Whole:
			words = slices.Insert(words, p.Word, program, strconv.Itoa(site))
		default:
			words[p.Word] = fmt.Sprintf("%s%s %d %s", words[p.Word][:p.Offset], program, site, words[p.Word][p.Offset:])
		}
	}
	return words, nil
}
