package builtin

import (
	"errors"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/py"
)

func markup(s string) value.Str { return value.String(s).Marked(value.Markup) }

// Escape is the escape filter, which leaves markup alone.
func Escape(h Host, in value.Value, args py.Args) (value.Value, error) {
	s, err := h.Text(in)
	if err != nil {
		return nil, err
	}
	if !s.Marks.Has(value.Markup) {
		s = py.Derived(s, html.EscapeString(s.S)).Marked(value.Markup)
	}
	return s, args.Bind()
}

func forceEscape(s string, args py.Args) (value.Value, error) {
	return safe(html.EscapeString(s), args)
}

func safe(s string, args py.Args) (value.Value, error) { return markup(s), args.Bind() }

func stripTags(s string, args py.Args) (value.Value, error) {
	for _, delimiters := range [...][2]string{{"<!--", "-->"}, {"<", ">"}} {
		var kept strings.Builder
		for {
			before, inside, _ := strings.Cut(s, delimiters[0])
			_, after, closed := strings.Cut(inside, delimiters[1])
			if !closed {
				break
			}
			kept.WriteString(before)
			s = after
		}
		s = kept.String() + s
	}
	return value.String(html.UnescapeString(strings.Join(strings.Fields(s), " "))), args.Bind()
}

func toJSON(h Host, in value.Value, args py.Args) (value.Value, error) {
	indent := -1
	_, err := h.Text(in)
	if err := errors.Join(err, args.Bind("indent?", &indent)); err != nil {
		return nil, err
	}
	text, err := value.JSON(in, value.JSONOptions{Indent: min(max(indent, 0), pageWidth), Lines: indent >= 0, SortKeys: true, ASCII: true})
	return markup(strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`).Replace(text)), err
}

func xmlAttr(h Host, in value.Value, args py.Args) (value.Value, error) {
	space := true
	dict, err := asDict(in)
	if err := errors.Join(err, args.Bind("autospace?", &space)); err != nil {
		return nil, err
	}
	var out string
	for name, v := range dict.Fields() {
		if strings.ContainsAny(name, " \t\n\r\f\v/>=") {
			return nil, fmt.Errorf("Invalid character in attribute name: '%s'", name)
		}
		if value.IsNone(v) {
			continue
		}
		escaped, err := Escape(h, v, py.Args{})
		if err != nil {
			return nil, err
		}
		out += fmt.Sprintf(` %s="%s"`, html.EscapeString(name), value.Text(escaped))
	}
	if !space {
		out = strings.TrimPrefix(out, " ")
	}
	return value.String(out), nil
}

func urlEncode(_ Host, in value.Value, args py.Args) (value.Value, error) {
	pairs, isList := in.(*value.List)
	if dict, ok := in.(*value.Dict); ok {
		pairs = py.Pairs(dict)
	} else if !isList {
		return value.String(strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(value.Text(in)))), args.Bind()
	}
	var parts []string
	for _, item := range pairs.Items() {
		pair, err := py.AsList(item)
		if err != nil || pair.Len() != 2 {
			return nil, errors.New("expected pairs of a name and a value")
		}
		parts = append(parts, url.QueryEscape(value.Text(pair.At(0)))+"="+url.QueryEscape(value.Text(pair.At(1))))
	}
	return value.String(strings.Join(parts, "&")), args.Bind()
}

type linkPatterns struct{ word, punctuation, web, mail *regexp.Regexp }

var patterns = sync.OnceValue(func() linkPatterns {
	return linkPatterns{
		word:        regexp.MustCompile(`\S+`),
		punctuation: regexp.MustCompile(`^((?:[(<]|&lt;)*)(.*?)((?:[)>.,]|&gt;)*)$`),
		web: regexp.MustCompile(`(?i)^((https?://|www\.)([\w%-]+\.)*([a-z]{2,63}|xn--[\w%]{2,59})|` +
			`([\w%-]{2,63}\.)+(com|net|int|edu|gov|org|info|mil)|https?://(\d{1,3}(\.\d{1,3}){3}|\[[\da-f:]+\]))(:\d{1,5})?([/?#]\S*)?$`),
		mail: regexp.MustCompile(`^(mailto:)?([^\s@:][^\s:]*@\w[\w.-]*\.\w+)$`),
	}
})

type linker struct {
	limit      int
	attributes string
	schemes    *value.List
}

func urlize(s string, args py.Args) (value.Value, error) {
	l := linker{limit: -1}
	var noFollow bool
	var target, rel string
	if err := args.Bind("trim_url_limit?", &l.limit, "nofollow?", &noFollow, "target?", &target, "rel?", &rel, "extra_schemes?", &l.schemes); err != nil {
		return nil, err
	}
	relations := append(strings.Fields(rel), "noopener")
	if noFollow {
		relations = append(relations, "nofollow")
	}
	slices.Sort(relations)
	if l.attributes = ` rel="` + html.EscapeString(strings.Join(slices.Compact(relations), " ")) + `"`; target != "" {
		l.attributes += ` target="` + html.EscapeString(target) + `"`
	}
	return value.String(patterns().word.ReplaceAllStringFunc(html.EscapeString(s), func(word string) string {
		parts := patterns().punctuation.FindStringSubmatch(word)
		head, middle, tail := parts[1], parts[2], parts[3]
		for strings.Count(middle, "(") > strings.Count(middle, ")") && strings.HasPrefix(tail, ")") {
			middle, tail = middle+")", tail[1:]
		}
		return head + l.link(middle) + tail
	})), nil
}

func (l linker) link(word string) string {
	address, label := word, word
	if patterns().web.MatchString(word) {
		if !strings.HasPrefix(word, "http://") && !strings.HasPrefix(word, "https://") {
			address = "https://" + word
		}
		if runes := []rune(word); l.limit >= 0 && len(runes) > l.limit {
			label = string(runes[:l.limit]) + "..."
		}
	} else if mail := patterns().mail.FindStringSubmatch(word); mail != nil {
		return fmt.Sprintf(`<a href="mailto:%s">%[1]s</a>`, mail[2])
	} else if !slices.ContainsFunc(l.schemes.Items(), func(scheme value.Value) bool {
		return word != value.Text(scheme) && strings.HasPrefix(word, value.Text(scheme))
	}) {
		return word
	}
	return fmt.Sprintf(`<a href="%s"%s>%s</a>`, address, l.attributes, label)
}
