// Package download makes the HTTP requests of modules, with Ansible's options and messages.
package download

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// Options are the options that get_url and uri share. Embed it in an argument struct.
type Options struct {
	Force          bool        `arg:"force" default:"false"`
	Agent          string      `arg:"http_agent" default:"ansible-httpget"`
	UseProxy       bool        `arg:"use_proxy" default:"true"`
	ValidateCerts  bool        `arg:"validate_certs" default:"true"`
	ForceBasicAuth bool        `arg:"force_basic_auth" default:"false"`
	ClientCert     module.Path `arg:"client_cert"`
	ClientKey      module.Path `arg:"client_key"`
	Headers        *value.Dict `arg:"headers"`
	Unredirected   []string    `arg:"unredirected_headers" default:""`
	Decompress     bool        `arg:"decompress" default:"true"`
	UseNetrc       bool        `arg:"use_netrc" default:"true"`
	GSSAPI         bool        `arg:"use_gssapi" default:"false"`
	Ciphers        []string    `arg:"ciphers"`
}

// Request is one request, with the redirects and the authentication it leads to.
type Request struct {
	Options
	URL, Method        string
	Username, Password string
	// Timeout limits each wait for the server, not the whole transfer.
	Timeout time.Duration
	// Since asks for the content only if it is newer.
	Since time.Time
	// Body opens the content to send, of BodySize bytes. It may be called again for a redirect or a challenge.
	Body     func() (io.ReadCloser, error)
	BodySize int64
	// Redirects is a value of uri's follow_redirects. Empty means "urllib2".
	Redirects          string
	UnixSocket, CAPath string
	// Dial, when set, makes the connections in the place of this machine.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// ForAnyHost accepts a certificate that any release of Python does, where this machine's own has no say.
	ForAnyHost bool
	// Outward keeps the request, and its redirects, from this machine's loopback and link, but for a proxy there.
	Outward bool
}

// MaxKeySize is far beyond any keyring, and keeps a wrong address from filling memory.
const MaxKeySize = 16 << 20

// Get returns the request of a module that has no options for it beyond validate_certs.
func Get(address string, validateCerts bool) Request {
	return Request{
		URL: address, Method: http.MethodGet, Timeout: 10 * time.Second,
		Options: Options{Agent: "ansible-httpget", UseProxy: true, ValidateCerts: validateCerts, Decompress: true, UseNetrc: true},
	}
}

// Supported returns nil, or hands the task over to Python. Call it while planning.
func (r *Request) Supported() error {
	switch {
	case r.GSSAPI:
		return module.UsePython("use_gssapi")
	case len(r.Ciphers) > 0:
		return module.UsePython("a list of OpenSSL ciphers")
	case strings.HasPrefix(strings.ToLower(r.URL), "ftp:"):
		return module.UsePython("an FTP address")
	}
	return nil
}

// Reply is a server's answer. The caller closes it.
type Reply struct {
	Status int
	// Reason is the text of the status line.
	Reason string
	// URL is where redirects have led.
	URL    string
	Header http.Header
	// Sums are the checksums of the body by algorithm, when the controller supplies it.
	Sums map[string]string
	// AskOrigin says that the controller cannot talk to the server, so the host has to.
	AskOrigin bool

	io.ReadCloser `json:"-"`
	Cookies       []Cookie `json:"-"`
}

// OK reports whether the status is one of success.
func (r *Reply) OK() bool { return r.Status/100 == 2 }

// Msg describes the answer as Ansible's results do.
func (r *Reply) Msg() string {
	if !r.OK() {
		return fmt.Sprintf("HTTP Error %d: %s", r.Status, r.Reason)
	}
	if length := r.Header.Get("Content-Length"); length != "" {
		return "OK (" + length + " bytes)"
	}
	return "OK (unknown bytes)"
}

// ReplyInput and BodyInput name the inputs by which the controller answers a request in the server's place:
// a Reply as JSON, and its body, which is opened only if it is read. The task's result is the same either way.
func ReplyInput(address string) string { return "reply " + address }
func BodyInput(address string) string  { return "body " + address }

// Do makes the request. An error means that there was no answer, and is worded as Ansible's.
func (r Request) Do(ctx context.Context, h *module.Host) (*Reply, error) {
	if err := cmp.Or(h.Act("makes a request"), h.NeedFork()); err != nil {
		return nil, err
	}
	if h.HasInput(ReplyInput(r.URL)) {
		reply, err := r.supplied(ctx, h)
		if err != nil || !reply.AskOrigin {
			return reply, err
		}
	}
	address, err := url.Parse(strings.TrimSpace(r.URL))
	switch {
	case err != nil:
		return nil, fmt.Errorf("invalid URL: %w", errors.Unwrap(err))
	case address.Scheme == "file":
		return openFile(r.URL, address.Path)
	case address.Scheme == "":
		return nil, fmt.Errorf("unknown url type: %s", value.Repr(value.String(r.URL)))
	case address.Scheme != "http" && address.Scheme != "https":
		return nil, fmt.Errorf("Request failed: <urlopen error unknown url type: %s>", address.Scheme)
	}
	e := &exchange{Request: r, h: h, transport: r.Transport(h)}
	response, err := e.follow(ctx, address) //nolint:bodyclose // the Reply takes it over
	if err != nil {
		return nil, reworded{e.giveUp(err, r.Method), err}
	}
	return e.reply(response), nil
}

// giveUp words a failure, and leaves the request to Python if that may fare better.
func (e *exchange) giveUp(err error, method string) error {
	needs, ok := errors.AsType[*NeedsOpenSSL](err)
	switch reads := method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions; {
	case !ok:
	case e.answered && !reads:
		return fmt.Errorf("%w. The %s was answered with a redirect to a server that may need OpenSSL, and is not sent again; run with --modules=python", explain(err), method)
	case e.h.CanHandOver():
		e.h.HandOver(needs.Obstacle())
	case !needs.HungUp:
		return fmt.Errorf("%w. This server may need OpenSSL, which muster can use only with ansible-core on the controller and Python on the host", explain(err))
	}
	return explain(err)
}

// reworded is an error that still unwraps to its cause.
type reworded struct {
	error
	cause error
}

func (r reworded) Unwrap() error { return r.cause }

func (r *Request) supplied(ctx context.Context, h *module.Host) (*Reply, error) {
	input, err := h.Open(ctx, ReplyInput(r.URL))
	if err != nil {
		return nil, err
	}
	defer input.Close()
	reply := &Reply{ReadCloser: &deferred{open: func() (io.ReadCloser, error) { return h.Open(ctx, BodyInput(r.URL)) }}}
	if err := json.NewDecoder(input).Decode(reply); err != nil {
		return nil, err
	}
	// The controller asks for all hosts at once, so the server's answer to this one's condition is worked out here.
	modified, err := http.ParseTime(reply.Header.Get("Last-Modified"))
	if err == nil && reply.OK() && !r.Force && !r.Since.IsZero() && !modified.After(r.Since) {
		reply.Status, reply.Reason = http.StatusNotModified, http.StatusText(http.StatusNotModified)
	}
	if r.Method == http.MethodHead || !reply.OK() {
		reply.ReadCloser = http.NoBody
	}
	return reply, nil
}

// deferred opens its content when it is first read.
type deferred struct {
	open    func() (io.ReadCloser, error)
	content io.ReadCloser
}

func (d *deferred) Read(p []byte) (int, error) {
	if d.content == nil {
		content, err := d.open()
		if err != nil {
			return 0, err
		}
		d.content = content
	}
	return d.content.Read(p)
}

func (d *deferred) Close() error {
	if d.content == nil {
		return nil
	}
	return d.content.Close()
}

func openFile(address, path string) (*Reply, error) {
	info, err := fileops.Stat(path)
	var file *os.File
	if err == nil {
		file, err = os.Open(path)
	}
	if err != nil {
		return nil, fmt.Errorf("Request failed: <urlopen error %s>", fileops.OSError(err))
	}
	header := http.Header{"Content-Length": {strconv.FormatInt(info.Size, 10)}}
	return &Reply{Status: http.StatusOK, URL: address, Header: header, ReadCloser: file}, nil
}
