package depot

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
)

// Download returns the request that a repository's server gets. It takes no login from .netrc, as no package manager's own would.
func (r Request) Download() download.Request {
	request := download.Get(r.URL, !r.Insecure)
	request.Agent, request.Timeout, request.Decompress, request.UseNetrc = "muster", time.Minute, false, false
	request.Username, request.Password, request.ForceBasicAuth = r.Username, r.Password, true
	if r.Page {
		request.Decompress = true
		request.Headers = value.NewDict().Set("Accept", value.String("application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.1, text/html;q=0.01"))
	}
	return request
}

// WithoutLogin returns an address as a lock has it.
func WithoutLogin(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}

// Fetch makes a request from this host, with its own proxy and certificates.
func Fetch(ctx context.Context, h *module.Host, r Request) *Reply {
	if address, err := url.Parse(r.URL); err == nil && address.Scheme == "file" {
		if _, err := os.Stat(address.Path); errors.Is(err, fs.ErrNotExist) {
			return &Reply{Status: http.StatusNotFound, Cause: "File not found", ReadCloser: http.NoBody}
		}
	}
	env := h.Environ()
	if r.Proxy != "" {
		env = append(env, "http_proxy="+r.Proxy, "https_proxy="+r.Proxy)
	}
	request := r.Download()
	request.CAPath, request.ClientCert, request.ClientKey = r.CA, module.Path(r.ClientCert), module.Path(r.ClientKey)
	answer, err := request.Do(ctx, module.NewHost(&module.Request{Env: env, Python: h.Python()}))
	if err != nil {
		return &Reply{Status: http.StatusBadGateway, Cause: err.Error(), ReadCloser: http.NoBody}
	}
	reply := &Reply{Status: answer.Status, Cause: answer.Msg(), URL: answer.URL, ReadCloser: answer}
	if reply.Size, err = strconv.ParseInt(answer.Header.Get("Content-Length"), 10, 64); err != nil {
		reply.Size = -1
	}
	reply.Modified, _ = http.ParseTime(answer.Header.Get("Last-Modified")) // zero stands for unknown
	return reply
}

// HandInName is the module by which the controller gets a file as a host does. Its argument `request` is a Request and
// its result's `reply` a Reply, both in JSON, and the content goes to the output HandInContent.
const (
	HandInName    = "muster.internal.hand_in"
	HandInContent = "content"
)

type handInArgs struct {
	Request string `arg:"request,required"`
}

type handInReport struct {
	Reply string `key:"reply"`
}

// HandIn is the module that HandInName describes.
func HandIn() *module.Module {
	return module.Define(HandInName, func(ctx context.Context, h *module.Host, a handInArgs) (module.Plan, error) {
		var r Request
		if err := json.Unmarshal([]byte(a.Request), &r); err != nil || h.Output(HandInContent) == nil {
			return module.Plan{}, errors.New("this module is for muster's own use")
		}
		reply := Fetch(ctx, h, r)
		defer reply.Close()
		if reply.Status == http.StatusOK {
			if _, err := io.Copy(h.Output(HandInContent), reply); err != nil {
				reply.Status, reply.Cause = http.StatusBadGateway, "the transfer broke off: "+download.Cause(err)
			}
		}
		text, err := json.Marshal(reply)
		return module.Report(handInReport{string(text)}), err
	}).Stoppable()
}
