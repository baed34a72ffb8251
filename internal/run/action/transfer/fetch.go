package transfer

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/files"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/pypath"
	"muster/internal/run/action"
)

type fetchArgs struct {
	Src           value.Value `arg:"src"`
	Dest          value.Value `arg:"dest"`
	Flat          bool        `arg:"flat"`
	FailOnMissing bool        `arg:"fail_on_missing" default:"true"`
	Validate      bool        `arg:"validate_checksum" default:"true"`
}

type fetchResult struct {
	Changed  bool   `key:"changed"`
	MD5      string `key:"md5sum"`
	File     string `key:"file"`
	Dest     string `key:"dest"`
	Checksum string `key:"checksum"`
}

func (a fetchArgs) Files() fileuse.Use {
	src, _ := value.AsString(a.Src)
	dest, _ := value.AsString(a.Dest)
	return fileuse.Use{Kind: fileuse.Write, Dest: dest, DestOnController: true, Reads: []string{src}}
}

// Fetch is the action of ansible.builtin.fetch.
func Fetch() action.Action {
	traits := action.Traits{Traits: module.Traits{Effect: module.OnlyWritesFiles, Args: reflect.TypeFor[fetchArgs]()}, WritesOnController: true}
	return action.Action{Traits: traits, Run: runFetch}
}

func runFetch(ctx context.Context, t *action.Task) (*value.Dict, error) {
	if t.Check {
		return action.Skip("check mode not (yet) supported for this module"), nil
	}
	var a fetchArgs
	if err := module.BindKnown(t.Args, &a); err != nil {
		return nil, err
	}
	src, err := a.source(ctx, t)
	if err != nil {
		return nil, err
	}
	dest, err := a.destination(t, src)
	if err != nil {
		return nil, err
	}
	// A host whose file is not there yet leaves this one as it is, so a failure to read it comes later, if at all.
	known, _ := sumsOf(ctx, dest)
	incoming := &arrival{dest: dest}
	defer incoming.discard()
	answer, err := t.RunModule(ctx, action.Call{
		Module: "ansible.legacy.slurp", Args: value.NewDict().Set("src", value.String(src)),
		Inputs:  map[string]module.Input{files.FetchKnown: {Data: []byte(known.Checksum)}},
		Outputs: map[string]io.Writer{files.FetchOutput: incoming},
	})
	switch {
	case err != nil:
		return nil, err
	case answer.Flag("failed"):
		return a.unavailable(src, answer), nil
	case answer.Text("checksum") == known.Checksum && known.Checksum != "":
		known.File, known.Dest = src, dest
		return value.From(known).(*value.Dict), nil
	}
	return incoming.accept(ctx, src, answer.Text("checksum"), a.Validate)
}

// source returns the path on the host, with ~ expanded there since it becomes part of the local name.
func (a fetchArgs) source(ctx context.Context, t *action.Task) (string, error) {
	src, srcIsText := value.AsString(a.Src)
	switch _, destIsText := value.AsString(a.Dest); {
	case a.Src == nil || a.Dest == nil:
		return "", action.Refusef("src and dest are required")
	case !destIsText:
		return "", action.Refusef("Invalid type supplied for dest option, it must be a string")
	case !srcIsText:
		return "", action.Refusef("Invalid type supplied for source option, it must be a string")
	case !strings.HasPrefix(src, "~"):
		return src, nil
	}
	args := value.NewDict().Set("path", value.String(src)).Set("get_checksum", value.Bool(false)).Set("get_mime", value.Bool(false))
	answer, err := t.RunModule(ctx, action.Call{Module: "ansible.legacy.stat", Args: args})
	if expanded := answer.Dict("stat").Text("path"); expanded != "" {
		src = expanded
	}
	return src, err
}

// destination returns the local path. src may come from the host, so it never leads out of dest.
func (a fetchArgs) destination(t *action.Task, src string) (string, error) {
	written := value.Text(a.Dest)
	dest := module.NewHost(&module.Request{}).Expand(written)
	if !filepath.IsAbs(dest) {
		base, _, err := t.Eval.Variable("playbook_dir")
		if err != nil {
			return "", err
		}
		dest = filepath.Join(value.Text(base), dest)
	}
	if a.Flat && !strings.HasSuffix(written, "/") {
		if fileops.IsDir(dest) {
			return "", action.Refusef("dest is an existing directory, use a trailing slash if you want to fetch src into that directory")
		}
		return filepath.Clean(dest), nil
	}
	below := filepath.Clean("./" + pypath.Base(src))
	if !a.Flat {
		below = filepath.Join(t.Host, src)
	}
	path := filepath.Join(dest, below)
	// A name that a host chose must not reach the folder of another host either.
	given, _ := a.Src.(value.Str)
	strays := (given.Marks.Has(value.Unsafe) || given.S != src) && (!filepath.IsLocal("./"+src) || below == filepath.Clean(t.Host))
	if !filepath.IsLocal(below) || !a.Flat && (strays || below == ".") {
		return "", action.Refusef("Detected directory traversal, expected to be contained in '%s' but got '%s'", written, path)
	}
	if a.Flat && fileops.IsDir(path) {
		return "", action.Refusef("calculated dest '%s' is an existing directory, use another path that does not point to an existing directory", path)
	}
	return path, nil
}

// unavailable words the result when the host could not read the file.
func (a fetchArgs) unavailable(src string, answer *value.Dict) *value.Dict {
	msg := answer.Text("msg")
	if lower := strings.ToLower(msg); strings.HasPrefix(lower, "file not found") {
		msg = "the remote file does not exist, not transferring, ignored"
	} else if strings.HasPrefix(lower, "source is a directory") {
		if msg = "remote file is a directory, fetch cannot work on directories"; !a.FailOnMissing {
			msg += ", not transferring, ignored"
		}
	} else if strings.HasPrefix(lower, "file is not readable") {
		if msg += ": Permission denied"; !a.FailOnMissing {
			msg += ", ignored"
		}
	}
	result := module.Result{Msg: msg}.Dict()
	if a.FailOnMissing {
		return result.Set("failed", value.Bool(true))
	}
	return result.Set("file", value.String(src))
}

func sumsOf(ctx context.Context, path string) (fetchResult, error) {
	sha1, md5 := fileops.NewHash("sha1"), fileops.NewHash("md5")
	if err := fileops.ReadInto(ctx, io.MultiWriter(sha1, md5), path); err != nil {
		return fetchResult{}, err
	}
	return fetchResult{Checksum: fileops.Hex(sha1), MD5: fileops.Hex(md5)}, nil
}

// arrival is a file on its way from a host. It takes its name only once it is whole.
type arrival struct {
	dest string
	file *os.File
}

func (a *arrival) Write(chunk []byte) (n int, err error) {
	if a.file == nil {
		dir := filepath.Dir(fileops.Followed(a.dest))
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return 0, err
		}
		if a.file, err = os.OpenFile(fileops.TempName(dir, ""), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return 0, err
		}
	}
	return a.file.Write(chunk)
}

func (a *arrival) discard() {
	if a.file != nil {
		a.file.Close()
		os.Remove(a.file.Name())
	}
}

func (a *arrival) accept(ctx context.Context, src, remoteChecksum string, validate bool) (*value.Dict, error) {
	// An empty file has had no write yet.
	if _, err := a.Write(nil); err != nil {
		return nil, err
	}
	sums, err := sumsOf(ctx, a.file.Name())
	if err := errors.Join(err, a.file.Close()); err != nil {
		return nil, err
	}
	sums.File, sums.Dest = src, a.dest
	result := value.From(sums).(*value.Dict).Set("remote_md5sum", value.None).Set("remote_checksum", value.String(remoteChecksum).Marked(value.Unsafe))
	if validate && sums.Checksum != remoteChecksum {
		return nil, module.Failf("checksum mismatch").With(result)
	}
	local := fileops.New(module.NewHost(&module.Request{}))
	_, err = local.Install(ctx, a.file.Name(), fileops.Write{Path: fileops.Followed(a.dest)})
	return result.Set("changed", value.Bool(true)), err
}
