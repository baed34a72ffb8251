package cmdline

import (
	"slices"
	"strings"

	"muster/internal/host/module/hook"
)

// arguments are a command's options, by name without dashes, and its other words.
type arguments struct {
	words    []string
	options  map[string][]argument
	operands []argument
}

// argument is an operand, or the value of an option. It is the end of the word at an index.
type argument struct {
	text string
	at   int
}

func isCluster(word string) bool { return len(word) > 1 && word[0] == '-' && word[1] != '-' }

func among(names string) func(string) bool {
	list := strings.Fields(names)
	return func(name string) bool { return slices.Contains(list, name) }
}

// parse sorts words out, given the names of the options that take a value, with spaces between them.
func parse(words []string, valued string) arguments {
	a := arguments{words: words}
	a.read(0, among(valued), false)
	return a
}

// read takes the words from an index on. With untilOperand it stops at the first operand, and returns the index of that.
func (a *arguments) read(i int, takesValue func(string) bool, untilOperand bool) int {
	if a.options == nil {
		a.options = map[string][]argument{}
	}
	set := func(name, content string, given bool) {
		if !given && takesValue(name) && i+1 < len(a.words) {
			i++
			content = a.words[i]
		}
		a.options[name] = append(a.options[name], argument{content, i})
	}
	for ended := false; i < len(a.words); i++ {
		switch word := a.words[i]; {
		case word == "--" && !ended:
			ended = true
			set(word, "", true)
		case strings.HasPrefix(word, "--") && !ended:
			set(strings.Cut(word[2:], "="))
		case isCluster(word) && !ended:
			for j := 1; j < len(word); j++ {
				if name, rest := word[j:j+1], word[j+1:]; takesValue(name) || strings.HasPrefix(rest, "=") {
					set(name, strings.TrimPrefix(rest, "="), rest != "")
					break
				}
				set(word[j:j+1], "", true)
			}
		case untilOperand:
			return i
		default:
			a.operands = append(a.operands, argument{word, i})
		}
	}
	return i
}

// given returns the uses of an option that has some names, in the order of the command.
func (a arguments) given(names ...string) (uses []argument) {
	for _, name := range names {
		uses = append(uses, a.options[name]...)
	}
	slices.SortStableFunc(uses, func(x, y argument) int { return x.at - y.at })
	return uses
}

func (a arguments) all(names ...string) []string { return textsOf(a.given(names...)) }

func textsOf(list []argument) (all []string) {
	for _, one := range list {
		all = append(all, one.text)
	}
	return all
}

func (a arguments) has(names ...string) bool { return len(a.given(names...)) > 0 }

// one returns the last value, which is the one that counts.
func (a arguments) one(names ...string) string {
	if all := a.all(names...); len(all) > 0 {
		return all[len(all)-1]
	}
	return ""
}

// on reports whether a switch is given, and not as --name=false.
func (a arguments) on(names ...string) bool { return a.has(names...) && a.one(names...) != "false" }

// firstOf returns the first of some options that is given, as it is written, or "".
func (a arguments) firstOf(names string) string {
	for name := range strings.FieldsSeq(names) {
		if a.has(name) {
			return strings.Repeat("-", min(len(name), 2)) + name
		}
	}
	return ""
}

// adding returns the edit that gives the command more options, after its own.
func (a arguments) adding(options ...string) hook.Edit {
	if end := a.given("--"); end != nil {
		return hook.Edit{At: end[0].at, Old: "--", New: append(options, "--")}
	}
	return hook.Edit{New: options}
}

// replacing returns the edit that gives an argument another text.
func (a arguments) replacing(old argument, text string) hook.Edit {
	return Call{Words: a.words, Holder: old.at, Written: old.text}.With(text)
}
