// Package network has the modules that download, call web services and wait for ports.
package network

import (
	"cmp"
	"context"
	"hash"
	"io"
	"mime"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/pypath"
)

type getArgs struct {
	URL      string      `arg:"url,required" fetch:"names"`
	Dest     module.Path `arg:"dest,required"`
	Backup   bool        `arg:"backup" default:"false"`
	Checksum string      `arg:"checksum" default:""`
	Timeout  int         `arg:"timeout" default:"10"`
	TmpDest  module.Path `arg:"tmp_dest"`
	Username string      `arg:"url_username" alias:"username"`
	Password string      `arg:"url_password,no_log" alias:"password"`
	download.Options
	fileops.Attrs
}

// location holds the keys of every result of get_url.
type location struct {
	URL     string `key:"url"`
	Dest    string `key:"dest"`
	Elapsed int    `key:"elapsed"`
}

type getResult struct {
	location
	ChecksumSrc  *string `key:"checksum_src"`
	ChecksumDest *string `key:"checksum_dest"`
	Src          string  `key:"src,omitempty"`
	MD5          string  `key:"md5sum,omitempty"`
	Status       any     `key:"status_code,omitempty"`
	Backup       string  `key:"backup_file,omitempty"`
}

func (a getArgs) asRequest() download.Request {
	return download.Request{
		Options: a.Options, URL: a.URL, Method: http.MethodGet, Username: a.Username, Password: a.Password,
		Timeout: time.Duration(a.Timeout) * time.Second,
	}
}

func (a getArgs) Artifacts() []module.Artifact {
	if isOnHost(a.URL) {
		return nil
	}
	file := download.File{Request: a.asRequest(), Checksum: a.Checksum}
	if a.Checksum != "" && !a.Force {
		file.Unless.Matches = a.Dest
	}
	return []module.Artifact{file}
}

// isOnHost reports whether a `url` option needs no server.
func isOnHost(url string) bool { return url == "" || strings.HasPrefix(url, "file:") }

func (a getArgs) Files() fileuse.Use {
	return fileuse.Downloading(a.URL, string(a.Dest), a.Checksum, true)
}

// GetURL is ansible.builtin.get_url.
func GetURL() *module.Module {
	return fileops.Define("ansible.builtin.get_url", planGet).LooksAheadIf(checksumMaySettle).OnlyWritesFiles().Delivered(module.ByEither).Downloads()
}

func checksumMaySettle(args *value.Dict) bool {
	return args.Text("checksum") != "" && !strings.Contains(args.Text("checksum"), "://") && module.Lacks("force", "true")(args)
}

type getter struct {
	getArgs
	o       *fileops.Ops
	request download.Request
	want    Checksum
	result  getResult
}

func planGet(ctx context.Context, o *fileops.Ops, a getArgs) (module.Plan, error) {
	g := &getter{getArgs: a, o: o, result: getResult{location: location{URL: a.URL, Dest: o.Locate(a.Dest)}}}
	g.request = a.asRequest()
	if err := g.request.Supported(); err != nil {
		return module.Plan{}, err
	}
	if err := g.resolveChecksum(ctx); err != nil {
		return module.Plan{}, err
	}
	if info, err := fileops.Stat(g.result.Dest); err == nil && !info.IsDir() {
		g.request.Since = time.Unix(info.Mtim.Unix())
		if !a.Force && g.want.Hex != "" {
			if sum, err := g.o.Digest(ctx, g.result.Dest, g.want.Algorithm); err != nil {
				return module.Plan{}, err
			} else if sum == g.want.Hex {
				return fileops.Rehearse(ctx, g.keep)
			}
			g.request.Force = true
		}
	}
	// Only the server can tell whether anything will change, so check mode asks it too.
	if o.Check {
		g.request.Method = http.MethodHead
		var predicted module.Result
		err := g.fetch(ctx, &predicted)
		return module.Plan{Result: predicted}, err
	}
	return module.Plan{Apply: g.fetch}, nil
}

func (g *getter) failf(format string, args ...any) error {
	return module.Failf(format, args...).With(g.result)
}

// keep is for a file that has the checksum, which needs no request.
func (g *getter) keep(ctx context.Context) (module.Result, error) {
	result := module.Result{Msg: "file already exists", Data: g.result}
	var err error
	if result.Changed, err = g.o.SetAttrs(ctx, g.result.Dest, g.Attrs, nil); result.Changed {
		result.Msg += " but file attributes changed"
	}
	return result, err
}

// open makes a request, and fails unless the answer has the content or says that it has not changed.
func (g *getter) open(ctx context.Context, request download.Request) (*download.Reply, error) {
	start := time.Now()
	reply, err := request.Do(ctx, g.o.Host)
	g.result.Elapsed = int(time.Since(start).Seconds())
	where := location{request.URL, g.result.Dest, g.result.Elapsed}
	if err != nil {
		return nil, module.Failf("%s%w", g.o.Compat.Wording("", "Request failed with msg "), err).With(where)
	}
	if reply.Status != http.StatusOK && reply.Status != http.StatusNotModified {
		reply.Close()
		return nil, module.Failf("Request failed%s", g.o.Compat.Wording("", " with msg "+reply.Msg())).Set("status_code", reply.Status).Set("response", reply.Msg()).With(where)
	}
	return reply, nil
}

func (g *getter) fetch(ctx context.Context, result *module.Result) error {
	start := time.Now()
	reply, err := g.open(ctx, g.request)
	if err != nil {
		return err
	}
	defer reply.Close()
	if result.Msg = reply.Msg(); reply.Status == http.StatusNotModified {
		result.Data = value.From(g.result.location).(*value.Dict).Set("status_code", value.Int(reply.Status))
		return nil
	}
	if fileops.IsDir(g.result.Dest) {
		g.result.Dest = pypath.Join(g.result.Dest, cmp.Or(suggestedName(reply), FileName(reply.URL)))
	}
	if err := g.inspect(ctx); err != nil {
		return err
	}
	if g.o.Check {
		// An answer to HEAD has no content, so Ansible predicts a change of any file that has some.
		sum := fileops.NewHash("sha1")
		if _, err := fileops.Copy(ctx, sum, reply); err != nil {
			return g.failf("%s", download.Cause(err))
		}
		g.result.ChecksumSrc, g.result.Src = new(fileops.Hex(sum)), fileops.TempName(g.stagingDir(), "")
		result.Changed, result.Data = !g.current(), g.result
		return nil
	}
	if result.Changed, err = g.store(ctx, reply); err != nil {
		return err
	}
	if g.result.Status = reply.Status; strings.HasPrefix(g.URL, "file:") {
		g.result.Status = value.None
	}
	g.result.Elapsed = int(time.Since(start).Seconds())
	result.Data = g.result
	return nil
}

func (g *getter) current() bool {
	return g.result.ChecksumDest != nil && *g.result.ChecksumDest == *g.result.ChecksumSrc
}

// inspect finds what would keep the file from being stored before any of it is downloaded.
func (g *getter) inspect(ctx context.Context) error {
	dest, dir := g.result.Dest, cmp.Or(pypath.Dir(g.result.Dest), ".")
	switch tmp := g.o.Locate(g.TmpDest); {
	case tmp != "" && !fileops.Exists(tmp):
		return module.Failf("%s directory does not exist.", tmp).Set("elapsed", g.result.Elapsed)
	case tmp != "" && !fileops.IsDir(tmp):
		return module.Failf("%s is a file but should be a directory.", tmp).Set("elapsed", g.result.Elapsed)
	case !fileops.Exists(dir):
		return g.failf("Destination %s does not exist", dir)
	case !fileops.Exists(dest) && !fileops.Writable(dir):
		return g.failf("Destination %s is not writable", dir)
	case !fileops.Exists(dest):
		return nil
	case !fileops.Writable(dest) && !fileops.Writable(dir):
		return g.failf("Destination %s is not writable", dest)
	}
	sum, err := g.o.Digest(ctx, dest, "sha1")
	if err != nil {
		return g.failf("Destination %s is not readable", dest)
	}
	g.result.ChecksumDest = &sum
	return nil
}

func (g *getter) stagingDir() string {
	if dir := cmp.Or(pypath.Dir(g.result.Dest), "."); g.TmpDest == "" && fileops.Writable(dir) {
		return dir
	}
	return cmp.Or(g.o.Locate(g.TmpDest), g.o.TempDir())
}

// store downloads the content, and puts it in place if it is right and differs from what is there.
func (g *getter) store(ctx context.Context, reply *download.Reply) (changed bool, err error) {
	dest := g.result.Dest
	if g.result.ChecksumSrc = new(reply.Sums["sha1"]); g.current() {
		// The controller has the same content, so none need travel. SHA-1 alone does not prove the task's checksum.
		delete(reply.Sums, g.want.Algorithm)
		g.result.Src = fileops.TempName(g.stagingDir(), dest)
		err = g.sum(reply, func(sums io.Writer) error { return fileops.ReadInto(ctx, sums, dest) })
	} else {
		err = g.sum(reply, func(sums io.Writer) (err error) {
			g.result.Src, err = g.o.Stage(ctx, g.stagingDir(), dest, io.TeeReader(reply, sums))
			return err
		})
		defer os.Remove(g.result.Src)
	}
	if err != nil {
		return false, err
	}
	if g.current() {
		return g.o.SetAttrs(ctx, dest, g.Attrs, nil)
	}
	written, err := g.o.Move(ctx, g.result.Src, fileops.Write{Path: dest, Attrs: g.Attrs, Backup: g.Backup})
	g.result.Backup = written.Backup
	return true, err
}

// sum takes the checksums of what read gives it, and fails unless that is the content that was asked for.
// It leaves out those that the controller has taken, once for all hosts: the connection guards the bytes from there.
func (g *getter) sum(reply *download.Reply, read func(sums io.Writer) error) error {
	hashes := map[string]hash.Hash{}
	var writers []io.Writer
	for _, algorithm := range []string{"sha1", "md5", g.want.Algorithm} {
		if algorithm != "" && reply.Sums[algorithm] == "" && hashes[algorithm] == nil {
			hashes[algorithm] = fileops.NewHash(algorithm)
			writers = append(writers, hashes[algorithm])
		}
	}
	if err := read(io.MultiWriter(writers...)); err != nil {
		return module.Failf("failed to create temporary content file: %s", download.Cause(err)).With(g.result.location)
	}
	sum := func(algorithm string) string {
		if taken := hashes[algorithm]; taken != nil {
			return fileops.Hex(taken)
		}
		return reply.Sums[algorithm]
	}
	if g.result.ChecksumSrc = new(sum("sha1")); sum(g.want.Algorithm) != g.want.Hex {
		return g.failf("The checksum for %s did not match %s; it was %s.", g.result.Src, g.want.Hex, sum(g.want.Algorithm))
	}
	g.result.MD5 = sum("md5")
	return nil
}

// FileName returns the name that get_url gives the content of an address.
func FileName(address string) string {
	if parsed, err := url.Parse(address); err == nil {
		address = parsed.EscapedPath()
	}
	return cmp.Or(plainName(address), "index.html")
}

// suggestedName returns the name in Content-Disposition, or "".
func suggestedName(reply *download.Reply) string {
	disposition := reply.Header.Get("Content-Disposition")
	if _, parameters, err := mime.ParseMediaType(disposition); err == nil {
		return plainName(parameters["filename"])
	}
	// Servers often leave out the quotes around a name that needs them.
	_, name, _ := strings.Cut(disposition, "filename=")
	name, _, _ = strings.Cut(name, ";")
	return plainName(strings.Trim(name, `" `))
}

// plainName keeps a server from choosing a directory.
func plainName(path string) string {
	if name := pypath.Base(path); name != "." && name != ".." {
		return name
	}
	return ""
}
