package jinja

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/template/jinja/syntax"
)

// cache remembers what was made without error.
type cache[K comparable, V any] struct {
	mutex   sync.RWMutex
	entries map[K]V
}

func (c *cache[K, V]) get(key K, create func() (V, error)) (V, error) {
	c.mutex.RLock()
	v, ok := c.entries[key]
	c.mutex.RUnlock()
	if ok {
		return v, nil
	}
	v, err := create()
	if err != nil {
		return v, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.entries == nil {
		c.entries = map[K]V{}
	}
	c.entries[key] = v
	return v, nil
}

type sourceKey struct {
	text    string
	options syntax.Options
}

type expressionKey struct {
	text             string
	plainBackslashes bool
}

const headerPrefix = "#jinja2:"

// IsTemplate reports whether s would be rendered if it were trusted.
func IsTemplate(s string) bool {
	for rest := s; ; {
		i := strings.IndexByte(rest, '{')
		if i < 0 || i+1 == len(rest) {
			return strings.HasPrefix(s, headerPrefix)
		}
		if rest = rest[i+1:]; rest[0] == '{' || rest[0] == '%' || rest[0] == '#' {
			return true
		}
	}
}

func isLive(s value.Str) bool { return s.Marks.Has(value.Trusted) && IsTemplate(s.S) }

// origin turns places in a template into places in the user's files.
type origin struct {
	// start is where a string was written. For a file, its Line counts the lines of header.
	start  diag.Pos
	isFile bool
}

func (o origin) at(pos syntax.Pos) diag.Pos {
	if !o.isFile {
		return o.start
	}
	return diag.Pos{Src: o.start.Src, Line: o.start.Line + pos.Line, Col: pos.Col}
}

// source is the text of a template, without its header.
type source struct {
	sourceKey
	origin
	// usual tells that the options are those of every playbook string.
	usual bool
	// outerNewline is the newline that applied before the header.
	outerNewline string
}

func stringSource(s value.Str) (source, error) {
	src := source{sourceKey{s.S, syntax.Options{TrimBlocks: true, PlainBackslashes: true}}, origin{start: s.Pos()}, true, ""}
	err := src.takeHeader()
	return src, err
}

func fileSource(file *diag.Source, options syntax.Options) source {
	return source{sourceKey: sourceKey{file.Text, options}, origin: origin{diag.Pos{Src: file}, true}, outerNewline: options.Newline}
}

// takeHeader applies and removes a first line such as `#jinja2: trim_blocks: False`.
func (s *source) takeHeader() error {
	rest, found := strings.CutPrefix(strings.TrimPrefix(s.text, "\ufeff"), headerPrefix)
	if !found {
		return nil
	}
	pos := s.at(syntax.Pos{Line: 1, Col: 1})
	line, body, found := strings.Cut(rest, "\n")
	if !found {
		return diag.Errorf(pos, "Missing newline after '%s' override.", headerPrefix)
	}
	for pair := range strings.SplitSeq(line, ",") {
		if err := setOption(&s.options, pair); err != nil {
			return diag.Errorf(pos, "failed to parse jinja2 override: %w", err).
				WithHelp("Write pairs such as `trim_blocks: False, variable_start_string: '[['`.")
		}
	}
	if s.text, s.usual = body, false; s.isFile {
		s.start.Line++
	}
	return nil
}

func setOption(o *syntax.Options, pair string) error {
	key, text, _ := strings.Cut(pair, ":")
	setting, ok := value.ParseMixedLiteral(strings.TrimSpace(text))
	if !ok {
		return fmt.Errorf("'%s' is not a key and a value", strings.TrimSpace(pair))
	}
	return Args{Named: value.NewDict().Set(strings.TrimSpace(key), setting)}.Bind(
		"block_start_string?", &o.BlockStart, "block_end_string?", &o.BlockEnd,
		"variable_start_string?", &o.VariableStart, "variable_end_string?", &o.VariableEnd,
		"comment_start_string?", &o.CommentStart, "comment_end_string?", &o.CommentEnd,
		"line_statement_prefix?", &o.LineStatement, "line_comment_prefix?", &o.LineComment,
		"trim_blocks?", &o.TrimBlocks, "lstrip_blocks?", &o.LstripBlocks,
		"newline_sequence?", &o.Newline, "keep_trailing_newline?", &o.KeepTrailingNewline)
}

func (s *source) parse() (*syntax.Template, error) {
	tree, err := syntax.Parse(s.text, s.options)
	return tree, s.syntaxError("template", err)
}

func (o origin) syntaxError(kind string, err error) error {
	problem, ok := errors.AsType[*syntax.Error](err)
	if !ok {
		return err
	}
	located := diag.Errorf(o.at(problem.Pos), "Syntax error in %s: %w", kind, err)
	if !o.isFile && problem.Line > 1 {
		return located.WithHelp("Look at line %d of the string.", problem.Line)
	}
	return located
}

func (e *Env) parse(s *source) (tree *syntax.Template, err error) {
	if s.usual {
		tree, err = e.templates.get(s.text, s.parse)
	} else {
		tree, err = e.files.get(s.sourceKey, s.parse)
	}
	if problem, ok := errors.AsType[*syntax.Error](err); ok && e.Profile.OlderTemplateWording {
		err = &diag.Error{Pos: diag.PosOf(err), Help: diag.HelpOf(err), Err: fmt.Errorf("template error while templating string: %w", problem)}
	}
	return tree, err
}

func parseExpression(src value.Str, plainBackslashes bool) (syntax.Node, error) {
	tree, err := syntax.ParseExpression(src.S, syntax.Options{PlainBackslashes: plainBackslashes})
	return tree, origin{start: src.Pos()}.syntaxError("expression", err)
}
