// Package edit has the modules that change part of a text file.
package edit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
	"muster/internal/py/pyregex"
)

// editing makes calls take turns. When many hosts delegate an edit of one file to one machine, they arrive
// at once, and each would otherwise write over the lines of the others.
var editing sync.Mutex

// define holds the turn from reading the file to having written it. A call made ahead never writes, or waits.
func define[A any](name string, plan func(context.Context, *fileops.Ops, A) (module.Plan, error)) *module.Module {
	return fileops.Define(name, func(ctx context.Context, o *fileops.Ops, args A) (planned module.Plan, err error) {
		if o.Ahead() {
			return plan(ctx, o, args)
		}
		editing.Lock()
		applying := false
		defer func() {
			if !applying {
				editing.Unlock()
			}
		}()
		planned, err = plan(ctx, o, args)
		if apply := planned.Apply; err == nil && apply != nil && !o.Check {
			applying = true
			planned.Apply = func(ctx context.Context, result *module.Result) error {
				defer editing.Unlock()
				return apply(ctx, result)
			}
		}
		return planned, err
	})
}

// target holds the options that lineinfile, blockinfile and replace share.
type target struct {
	Path     module.Path `arg:"path,required" alias:"dest,destfile,name"`
	Backup   bool        `arg:"backup" default:"false"`
	Validate string      `arg:"validate"`
	Encoding string      `arg:"encoding" default:"utf-8"`
	fileops.Attrs
}

func (t target) Makes() []module.Thing { return module.Things(module.File, t.Path) }

// document is a text file as it was found.
type document struct {
	target
	o      *fileops.Ops
	path   string
	codec  fileops.Codec
	text   string
	exists bool
	// keepLink edits what a link leads to, and leaves the link a link.
	keepLink bool
}

func (t target) read(o *fileops.Ops) (d *document, err error) {
	d = &document{target: t, o: o, path: o.Locate(t.Path), keepLink: true}
	if d.codec, err = fileops.CodecNamed(t.Encoding); err != nil {
		return nil, err
	}
	data, err := o.ReadFile(d.path)
	d.text, d.exists = d.codec.Decode(data), err == nil
	switch {
	case err == nil || !fileops.Exists(d.path):
		return d, nil
	case fileops.IsDir(d.path):
		return nil, module.Failf("Path %s is a directory !", t.Path).Set("rc", 256)
	}
	return nil, fmt.Errorf("Unable to read the contents of %s: %s", t.Path, fileops.OSError(err))
}

// readAsText gives every line a plain newline, as modules do since ansible-core 2.20. An edited file keeps those.
func (d *document) readAsText() {
	if !d.o.Compat.KeepsLineEndings {
		d.text = fileops.UnixNewlines(d.text)
	}
}

func (d *document) missing(subject string) error {
	return module.Failf("%s %s does not exist !", subject, d.Path).Set("rc", 257)
}

// saved is what became of a document.
type saved struct {
	fileops.Written
	edited bool
	// delta has the attributes that changed.
	delta fileops.Delta
}

// explain adds a change of attributes to a module's message.
func (s *saved) explain(msg string) string {
	const attributes = "ownership, perms or SE linux context changed"
	switch {
	case !s.AttrsChanged:
		return msg
	case s.edited:
		return msg + " and " + attributes
	}
	return attributes
}

// plan saves text if edited, and sets the attributes either way. report gives the module's result.
func (d *document) plan(ctx context.Context, text string, edited bool, report func(*saved) any) (module.Plan, error) {
	return fileops.Rehearse(ctx, func(ctx context.Context) (_ module.Result, err error) {
		s := &saved{edited: edited}
		if edited && !d.o.Dry {
			s.Written, err = d.save(ctx, text, &s.delta)
		} else if d.exists {
			s.AttrsChanged, err = d.o.SetAttrs(ctx, d.path, d.Attrs, &s.delta)
		}
		return module.Result{Changed: edited || s.AttrsChanged, Data: report(s)}, err
	})
}

func (d *document) save(ctx context.Context, text string, delta *fileops.Delta) (fileops.Written, error) {
	data, err := d.codec.Encode(text)
	if err != nil {
		return fileops.Written{}, err
	}
	if dir := pypath.Dir(d.path); !d.exists && dir != "" {
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return fileops.Written{}, fmt.Errorf("Error creating %s (%s)", dir, fileops.OSError(err))
		}
	}
	write := fileops.Write{
		Path: d.path, Content: strings.NewReader(data), Attrs: d.Attrs, Delta: delta, Backup: d.Backup,
		Check: d.o.Validator(d.Validate, fileops.Invalid),
	}
	if !d.keepLink || fileops.StateOf(d.path) != fileops.Link {
		return d.o.Replace(ctx, write)
	}
	// As in Ansible, the attributes are then the link's.
	write.Path, write.Attrs = fileops.Realpath(d.path), fileops.Attrs{UnsafeWrites: d.UnsafeWrites}
	written, err := d.o.Replace(ctx, write)
	if err == nil {
		written.AttrsChanged, err = d.o.SetAttrs(ctx, d.path, d.Attrs, delta)
	}
	return written, err
}

// contentDiff is in the result even without --diff, with no text.
func (d *document) contentDiff(text string) module.Diff {
	header := string(d.Path) + " (content)"
	if !d.o.Diff {
		return module.Diff{Before: "", After: "", BeforeHeader: header, AfterHeader: header}
	}
	return module.Diff{Before: d.text, After: text, BeforeHeader: header, AfterHeader: header}
}

// diffs compares the content and, once there is a file, its attributes.
func (d *document) diffs(text string, s *saved) any {
	if !d.exists && d.o.Dry {
		return d.contentDiff(text)
	}
	header := value.String(string(d.Path) + " (file attributes)")
	attributes := value.From(s.delta).(*value.Dict).Set("before_header", header).Set("after_header", header)
	return []any{d.contentDiff(text), attributes}
}

// splitLines cuts text after each newline.
func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

func chomp(line string) string { return strings.TrimRight(line, "\r\n") }

// matcher tests lines against a pattern, and keeps the first error, such as a search that took too long.
type matcher struct{ err error }

func (m *matcher) compile(option, pattern string, flags pyregex.Flags) *pyregex.Regexp {
	re, err := pyregex.Compile(pattern, flags)
	if err != nil {
		m.err = errors.Join(m.err, fmt.Errorf("%s is not a valid regular expression: %w", option, err))
	}
	return re
}

func (m *matcher) search(re *pyregex.Regexp, text string) (match *pyregex.Match) {
	if m.err == nil && re != nil {
		match, m.err = re.Search(text)
	}
	return match
}
