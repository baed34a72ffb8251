package network

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/pypath"
)

type uriArgs struct {
	URL           string      `arg:"url,required" fetch:"names"`
	Method        string      `arg:"method" default:"GET" fetch:"decides"`
	Body          value.Value `arg:"body"`
	BodyFormat    string      `arg:"body_format" default:"raw" oneof:"form-urlencoded,json,raw,form-multipart"`
	Src           string      `arg:"src"`
	Dest          module.Path `arg:"dest" fetch:"decides"`
	ReturnContent bool        `arg:"return_content" default:"false"`
	Redirects     string      `arg:"follow_redirects" default:"safe" oneof:"all,no,none,safe,urllib2,yes"`
	Creates       module.Path `arg:"creates" fetch:"decides"`
	Removes       module.Path `arg:"removes" fetch:"decides"`
	StatusCodes   []int       `arg:"status_code" default:"200" fetch:"decides"`
	Timeout       int         `arg:"timeout" default:"30"`
	UnixSocket    module.Path `arg:"unix_socket" fetch:"decides"`
	CAPath        module.Path `arg:"ca_path"`
	Username      string      `arg:"url_username" alias:"user"`
	Password      string      `arg:"url_password,no_log" alias:"password"`
	download.Options
	fileops.Attrs

	// The action consumes this one.
	RemoteSrc bool `arg:"remote_src" default:"false"`
}

func (uriArgs) Rules() module.Rules { return module.Rules{Exclusive: [][]string{{"body", "src"}}} }

func (a uriArgs) asRequest() download.Request {
	return download.Request{
		Options: a.Options, URL: a.URL, Method: strings.ToUpper(a.Method), Username: a.Username, Password: a.Password,
		Timeout: time.Duration(a.Timeout) * time.Second,
	}
}

// Artifacts lists a GET that saves its answer. Any other request may be to a service that the run itself starts.
func (a uriArgs) Artifacts() []module.Artifact {
	request := a.asRequest()
	if a.Dest == "" || request.Method != http.MethodGet || a.UnixSocket != "" || isOnHost(a.URL) {
		return nil
	}
	if a.Body != nil && !value.IsNone(a.Body) || a.Src != "" {
		return nil
	}
	request.CAPath = string(a.CAPath)
	return []module.Artifact{download.File{
		Request: request, Lenient: true, Unless: module.Unless{Exists: a.Creates, Missing: a.Removes},
		Optional: slices.Contains(a.StatusCodes, http.StatusNotFound),
	}}
}

func (a uriArgs) Files() fileuse.Use {
	switch reads := onlyReads(a.Method); {
	case reads && a.Dest != "":
		return fileuse.Downloading(a.URL, string(a.Dest), "", true)
	case reads:
		return fileuse.Use{Kind: fileuse.Request, URLs: []string{a.URL}}
	}
	return fileuse.Use{Outputs: fileuse.Paths(a.Dest)}.From(a.Src, "files", a.RemoteSrc)
}

// URI is ansible.builtin.uri.
func URI() *module.Module {
	return fileops.Define("ansible.builtin.uri", planURI).Delivered(module.ByMusterIfPinned).Downloads().WithoutCheckMode().
		OneOffIf(func(args *value.Dict) bool { return !onlyReads(args.Text("method")) })
}

type caller struct {
	uriArgs
	o       *fileops.Ops
	request download.Request
	keys    *value.Dict
}

func planURI(_ context.Context, o *fileops.Ops, a uriArgs) (module.Plan, error) {
	c := &caller{uriArgs: a, o: o, request: a.asRequest()}
	c.request.Redirects, c.request.UnixSocket, c.request.CAPath = a.Redirects, o.Locate(a.UnixSocket), o.Locate(a.CAPath)
	switch method := c.request.Method; {
	case method == "" || strings.ContainsFunc(method, func(r rune) bool { return r < 'A' || r > 'Z' }):
		return module.Plan{}, errors.New("Parameter 'method' needs to be a single word in uppercase, like GET or POST.")
	case a.Creates != "" && fileops.Exists(o.Locate(a.Creates)):
		return module.Report(map[string]string{"stdout": "skipped, since '" + string(a.Creates) + "' exists"}), nil
	case a.Removes != "" && !fileops.Exists(o.Locate(a.Removes)):
		return module.Report(map[string]string{"stdout": "skipped, since '" + string(a.Removes) + "' does not exist"}), nil
	}
	if info, err := fileops.Stat(o.Locate(a.Dest)); err == nil && info.IsRegular() {
		c.request.Since = time.Unix(info.Mtim.Unix())
	}
	return module.Plan{Apply: c.call}, c.request.Supported()
}

func (c *caller) call(ctx context.Context, result *module.Result) error {
	release, err := c.attachBody(ctx)
	if err != nil {
		return module.Failf("%w", err).Set("elapsed", 0)
	}
	defer release()
	start := time.Now()
	reply, err := c.request.Do(ctx, c.o.Host)
	c.keys = value.NewDict().Set("redirected", value.Bool(false)).Set("url", value.String(c.URL))
	var status int
	var msg string
	if err != nil {
		if status, msg = -1, err.Error(); c.ReturnContent {
			c.keys.Set("content", value.String(""))
		}
	} else {
		defer reply.Close()
		if c.hasAlready(ctx, reply) {
			reply.Status, reply.Reason, reply.ReadCloser = http.StatusNotModified, http.StatusText(http.StatusNotModified), http.NoBody
		}
		status, msg = reply.Status, reply.Msg()
		c.describe(reply)
		if result.Changed, err = c.consume(ctx, reply); err != nil {
			return module.Failf("HTTP Error while fetching %s: %s", c.URL, download.Cause(err)).Set("status", status)
		}
	}
	// These come last, so that no header can stand in for them.
	c.keys.Set("msg", value.String(msg)).Set("status", value.Int(status)).Set("changed", value.Bool(result.Changed))
	c.keys.Set("elapsed", value.Int(time.Since(start).Seconds()))
	if !slices.Contains(c.StatusCodes, status) {
		return module.Failf("Status code was %d and not %s: %s", status, value.Repr(value.From(c.StatusCodes)), msg).With(c.keys)
	}
	result.Data = c.keys
	return nil
}

// hasAlready reports whether dest is the file that the controller supplies, in a task that expects to hear so.
// A locked file has no date to go by.
func (c *caller) hasAlready(ctx context.Context, reply *download.Reply) bool {
	if reply.Sums["sha256"] == "" || c.request.Since.IsZero() || c.Force || !slices.Contains(c.StatusCodes, http.StatusNotModified) {
		return false
	}
	sum, err := c.o.Digest(ctx, c.o.Locate(c.Dest), "sha256")
	return err == nil && sum == reply.Sums["sha256"]
}

// describe adds the headers and cookies to the result. Of an error or a redirect that is not followed, Ansible gives
// only the last of a repeated header, and no cookies.
func (c *caller) describe(reply *download.Reply) {
	// A server must not steer the play through the keys that the engine reads.
	reserved := []string{"failed", "skipped", "unreachable", "rc", "warnings", "deprecations", "diff", "invocation", "path", "dest"}
	for _, name := range slices.Sorted(maps.Keys(reply.Header)) {
		key := strings.ToLower(strings.ReplaceAll(name, "-", "_"))
		if !slices.Contains(reserved, key) && !strings.HasPrefix(strings.TrimLeft(key, "_"), "ansible_") {
			values := reply.Header[name]
			if !reply.OK() {
				values = values[max(0, len(values)-1):]
			}
			c.keys.Set(key, value.String(latin1(strings.Join(values, ", "))))
		}
	}
	base, err := url.Parse(c.URL)
	if err == nil && c.keys.Has("location") {
		if absolute, err := base.Parse(c.keys.Text("location")); err == nil {
			c.keys.Set("location", value.String(absolute.String()))
		}
	}
	if !reply.OK() {
		return
	}
	if err != nil || base.String() != reply.URL {
		c.keys.Set("redirected", value.Bool(true)).Set("url", value.String(reply.URL))
	}
	cookies, pairs := value.NewDict(), []string{}
	for _, cookie := range reply.Cookies {
		name, content := latin1(cookie.Name), value.None
		if cookie.Value != nil {
			content = value.String(latin1(*cookie.Value))
		}
		cookies.Set(name, content)
		pairs = append(pairs, name+"="+value.Text(content))
	}
	c.keys.Set("cookies_string", value.String(strings.Join(pairs, "; "))).Set("cookies", cookies)
}

// latin1 reads a header as Python does.
func latin1(header string) string {
	codec, _ := fileops.CodecNamed("latin-1")
	return codec.Decode([]byte(header))
}

// consume reads the body, if the result or dest is to have it.
func (c *caller) consume(ctx context.Context, reply *download.Reply) (changed bool, err error) {
	mediaType, parameters, _ := mime.ParseMediaType(strings.Split(reply.Header.Get("Content-Type"), ",")[0])
	kind := mediaType[strings.LastIndexAny(mediaType, "/+")+1:]
	isJSON := kind == "json" || kind == "javascript"
	if expectedError := !reply.OK() && slices.Contains(c.StatusCodes, reply.Status); !isJSON && !c.ReturnContent && !expectedError {
		return c.save(ctx, reply, reply)
	}
	data, err := io.ReadAll(reply)
	if err != nil {
		return false, err
	}
	codec, _ := fileops.CodecNamed(parameters["charset"]) // any other is taken for UTF-8
	text := codec.Decode(data)
	if c.ReturnContent {
		c.keys.Set("content", value.String(text))
	} else if !isJSON {
		c.keys.Set("body", value.String(text))
	}
	if parsed, err := value.ParseJSON(text); isJSON && err == nil {
		c.keys.Set("json", parsed)
	}
	return c.save(ctx, reply, bytes.NewReader(data))
}

func (c *caller) save(ctx context.Context, reply *download.Reply, content io.Reader) (changed bool, err error) {
	if c.Dest == "" {
		return false, nil
	}
	dest := c.o.Locate(c.Dest)
	if fileops.IsDir(dest) {
		name, _ := url.PathUnescape(FileName(strings.TrimRight(reply.URL, "/")))
		dest = pypath.Join(dest, cmp.Or(suggestedName(reply), plainName(name), "index.html"))
	}
	c.keys.Set("path", value.String(dest))
	if !slices.Contains(c.StatusCodes, reply.Status) || reply.Status == http.StatusNotModified {
		return false, nil
	}
	_, err = c.o.Replace(ctx, fileops.Write{Path: dest, Content: content, Attrs: c.Attrs})
	return true, err
}

// attachBody gives the request its content. The caller calls release when the request is over.
func (c *caller) attachBody(ctx context.Context) (release func(), err error) {
	release = func() {}
	if c.Src == "" {
		return release, c.attachText(ctx)
	}
	path := c.o.Locate(module.Path(c.o.Expand(c.Src)))
	if c.o.HasInput(UploadInput(c.Src)) {
		// The length has to be known before any of it is sent.
		if path, err = c.o.StageInput(ctx, UploadInput(c.Src)); err != nil {
			return nil, err
		}
		release = func() { os.Remove(path) }
	}
	info, err := fileops.Stat(path)
	if err != nil || !fileops.Readable(path) {
		release()
		return nil, errors.New("Unable to open source file " + path)
	}
	c.request.BodySize, c.request.Body = info.Size, func() (io.ReadCloser, error) { return os.Open(path) }
	c.defaultContentType()
	return release, nil
}

func onlyReads(method string) bool {
	return slices.Contains([]string{"", "GET", "HEAD", "OPTIONS"}, strings.ToUpper(method))
}
