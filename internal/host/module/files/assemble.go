package files

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/pypath"
)

// Fragments are the options that say how assemble makes one file of many.
type Fragments struct {
	Delimiter    string        `arg:"delimiter"`
	Regexp       module.Regexp `arg:"regexp"`
	IgnoreHidden bool          `arg:"ignore_hidden" default:"false"`
}

type assembleArgs struct {
	Fragments
	Src      module.Path `arg:"src,required"`
	Dest     module.Path `arg:"dest,required"`
	Backup   bool        `arg:"backup" default:"false"`
	Validate string      `arg:"validate"`
	fileops.Attrs

	// The action consumes these two.
	RemoteSrc bool `arg:"remote_src" default:"true"`
	Decrypt   bool `arg:"decrypt" default:"true"`
}

type assembleResult struct {
	copyResult
	Validation *module.Outcome `key:"validation,omitempty"`
}

func (a assembleArgs) Files() fileuse.Use {
	return fileuse.Use{Kind: fileuse.Write, Dest: string(a.Dest)}.From(string(a.Src), "files", a.RemoteSrc)
}

// Assemble is ansible.builtin.assemble, for fragments that are on the host.
func Assemble() *module.Module {
	return fileops.Define("ansible.builtin.assemble", planAssemble).LooksAhead().OnlyWritesFiles("validate")
}

func planAssemble(ctx context.Context, o *fileops.Ops, a assembleArgs) (module.Plan, error) {
	if o.Ahead() {
		_, _ = o.List(o.Locate(a.Src)) // for the folder's size and links; Join reports what else is wrong
	}
	var whole bytes.Buffer
	open := func(path string) (io.ReadCloser, error) { return o.OpenFile(path) }
	if err := a.Join(ctx, &whole, o.Locate(a.Src), open, false); err != nil {
		return module.Plan{}, err
	}
	sha1, md5 := fileops.NewHash("sha1"), fileops.NewHash("md5")
	sha1.Write(whole.Bytes())
	md5.Write(whole.Bytes())
	dest := o.Locate(a.Dest)
	data := assembleResult{copyResult: copyResult{Src: string(a.Src), Dest: dest, Checksum: fileops.Hex(sha1), MD5: fileops.Hex(md5)}}
	stale := !o.Holds(dest, bytes.NewReader(whole.Bytes()))
	write := fileops.Write{Path: dest, Content: &whole, Attrs: a.Attrs, Backup: a.Backup}
	if a.Validate != "" {
		write.Check = func(ctx context.Context, staged string) error {
			out, err := o.Validate(ctx, a.Validate, staged)
			if data.Validation = &out; err == nil && out.RC != 0 {
				return fileops.Invalid(out)
			}
			return err
		}
	}
	return fileops.Rehearse(ctx, func(ctx context.Context) (_ module.Result, err error) {
		changed := stale
		if !stale {
			changed, err = o.SetAttrs(ctx, dest, a.Attrs, nil)
		} else if !o.Dry {
			var written fileops.Written
			written, err = o.Replace(ctx, write)
			data.Backup = written.Backup
		}
		return module.Result{Changed: changed, Msg: "OK", Data: data}, err
	})
}

// Join writes the fragments in dir to whole, in the order of their names.
// With spaced, a newline follows the delimiter even when it ends in one.
func (f Fragments) Join(ctx context.Context, whole *bytes.Buffer, dir string, open func(string) (io.ReadCloser, error), spaced bool) error {
	paths, err := f.list(dir)
	if err != nil {
		return err
	}
	delimiter := unescape(f.Delimiter)
	if delimiter != "" && (spaced || !strings.HasSuffix(delimiter, "\n")) {
		delimiter += "\n"
	}
	separator := ""
	for _, path := range paths {
		fragment, err := open(path)
		if err != nil {
			return err
		}
		whole.WriteString(separator)
		size, err := fileops.Copy(ctx, whole, fragment)
		if fragment.Close(); err != nil {
			return err
		}
		if separator = delimiter; size == 0 || !bytes.HasSuffix(whole.Bytes(), []byte("\n")) {
			separator = "\n" + delimiter
		}
	}
	return nil
}

func (f Fragments) list(dir string) (paths []string, err error) {
	if !fileops.Exists(dir) {
		return nil, fmt.Errorf("Source (%s) does not exist", dir)
	}
	if !fileops.IsDir(dir) {
		return nil, fmt.Errorf("Source (%s) is not a directory", dir)
	}
	re, err := f.Regexp.Compile(0)
	if err != nil {
		return nil, fmt.Errorf(`Invalid Regexp (%w) in "%s"`, err, f.Regexp)
	}
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		match, err := re.Search(entry.Name())
		if err != nil {
			return nil, err
		}
		path := pypath.Join(dir, entry.Name())
		if match != nil && !(f.IgnoreHidden && strings.HasPrefix(entry.Name(), ".")) && fileops.IsFile(path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// unescape reads backslash escapes, such as \n and \x00, and keeps those it does not know.
func unescape(text string) string {
	var out []byte
	for text != "" {
		char, wide, rest, err := strconv.UnquoteChar(text, 0)
		if text[0] != '\\' || err != nil || wide {
			char, rest = rune(text[0]), text[1:]
		}
		out, text = append(out, byte(char)), rest
	}
	return string(out)
}
