package builtin

import (
	"errors"
	"math/rand/v2"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
)

// Global returns one of Jinja2's predictable global functions, or nil.
func Global(name string) value.Value {
	switch name {
	case "range":
		return py.Function(name, rangeOf)
	case "dict":
		return py.Function(name, func(args py.Args) (value.Value, error) {
			dict := value.NewDict()
			return dict, py.Update(dict, args)
		})
	case "namespace":
		return py.Function(name, func(args py.Args) (value.Value, error) {
			namespace := &Namespace{value.NewDict()}
			return namespace, py.Update(namespace.Fields, args)
		})
	case "cycler":
		return py.Function(name, newCycler)
	case "joiner":
		return py.Function(name, newJoiner)
	}
	return nil
}

func rangeOf(args py.Args) (value.Value, error) {
	start, stop, step := 0, 0, 1
	if len(args.Pos) == 1 {
		args.Pos = []value.Value{value.Int(0), args.Pos[0]}
	}
	if err := args.Bind("start", &start, "stop", &stop, "step?", &step); err != nil {
		return nil, err
	}
	// Unsigned, the distance between any two integers fits.
	distance, stride := uint64(stop-start), uint64(step)
	switch {
	case step == 0:
		return nil, errors.New("the step must not be zero")
	case start == stop || (start < stop) != (step > 0):
		return value.NewList(), nil
	case step < 0:
		distance, stride = -distance, -stride
	}
	count := (distance-1)/stride + 1
	if count > py.MaxItems {
		return nil, py.ErrTooManyItems
	}
	items := make([]value.Value, count)
	for i := range items {
		items[i] = value.Int(start + i*step)
	}
	return value.NewList(items...), nil
}

// Namespace is an object whose attributes a template may set.
type Namespace struct{ Fields *value.Dict }

func (*Namespace) TypeName() string { return "Namespace" }

// Attr returns a field.
func (n *Namespace) Attr(name string) (value.Value, bool) { return n.Fields.Get(name) }

type cycler struct {
	items []value.Value
	at    int
}

func newCycler(args py.Args) (value.Value, error) {
	c := &cycler{}
	if len(args.Pos) == 0 {
		return nil, errors.New("at least one item has to be provided")
	}
	return c, args.Bind("*", &c.items)
}

func (*cycler) TypeName() string { return "Cycler" }

func (c *cycler) Attr(name string) (value.Value, bool) {
	switch name {
	case "current":
		return c.items[c.at], true
	case "next":
		return py.Function(name, func(args py.Args) (value.Value, error) {
			item := c.items[c.at]
			c.at = (c.at + 1) % len(c.items)
			return item, args.Bind()
		}), true
	case "reset":
		return py.Function(name, func(args py.Args) (value.Value, error) {
			c.at = 0
			return value.None, args.Bind()
		}), true
	}
	return nil, false
}

func newJoiner(args py.Args) (value.Value, error) {
	separator, next := value.Value(value.String(", ")), value.Value(value.String(""))
	joiner := py.Function("joiner", func(args py.Args) (v value.Value, err error) {
		v, next = next, separator
		return v, args.Bind()
	})
	return joiner, args.Bind("sep?", &separator)
}

const (
	loremWords = "lorem ipsum dolor sit amet consectetur adipiscing elit sed do eiusmod tempor incididunt ut labore et dolore " +
		"magna aliqua enim ad minim veniam quis nostrud exercitation ullamco laboris nisi aliquip ex ea commodo consequat"
	wordsPerSentence = 12
)

// Lipsum is the global lipsum, which makes paragraphs of random filler.
func Lipsum(args py.Args) (value.Value, error) {
	count, asHTML, least, most := 5, true, 20, 100
	if err := args.Bind("n?", &count, "html?", &asHTML, "min?", &least, "max?", &most); err != nil {
		return nil, err
	}
	if count < 0 || least < 0 || most <= least || count > py.MaxItems/most {
		return nil, errors.New("the numbers of paragraphs and words are out of range")
	}
	words, paragraphs := strings.Fields(loremWords), make([]string, count)
	for i := range paragraphs {
		text := make([]string, least+rand.IntN(most-least))
		for j := range text {
			if text[j] = words[rand.IntN(len(words))]; j%wordsPerSentence == 0 {
				text[j] = strings.ToUpper(text[j][:1]) + text[j][1:]
			}
			if j == len(text)-1 || (j+1)%wordsPerSentence == 0 {
				text[j] += "."
			}
		}
		paragraphs[i] = strings.Join(text, " ")
	}
	if asHTML {
		return markup("<p>" + strings.Join(paragraphs, "</p>\n<p>") + "</p>"), nil
	}
	return py.Join(paragraphs, "\n\n")
}
