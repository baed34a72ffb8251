package artifacts

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/network"
	"muster/internal/run/action"
)

// File is a download that a task asks for.
type File struct {
	artifact.FileRequest
	// ChecksumsURL, when set, is a list that has the checksum, of the algorithm in Checksum.
	ChecksumsURL string
	// Obstacle is why only the task's own host can make the request, if so.
	Obstacle string
	// Optional says that the task expects to hear that there is no such file.
	Optional bool
}

// Checksums returns the request for the list of checksums.
func (f File) Checksums() artifact.FileRequest {
	list := artifact.FileRequest{Request: f.Request}
	list.URL, list.Decompress = f.ChecksumsURL, true
	return list
}

// setChecksum reads ALGORITHM:HEX or ALGORITHM:URL.
func (f *File) setChecksum(text string) error {
	algorithm, rest, _ := strings.Cut(text, ":")
	valid := text == ""
	switch {
	case valid:
	case fileops.NewHash(algorithm) == nil:
	case network.IsChecksumURL(rest):
		f.Checksum.Algorithm, f.ChecksumsURL, valid = algorithm, rest, web.IsWeb(rest)
	default:
		f.Checksum, valid = network.NewChecksum(algorithm, rest)
	}
	if !valid {
		return fmt.Errorf("the checksum %q, which is neither ALGORITHM:HEX nor ALGORITHM:HTTP-URL with a known algorithm", credential.MaskText(text))
	}
	return nil
}

// FileOf returns the request for a download that a module names.
func FileOf(named download.File) File {
	f := File{FileRequest: artifact.FileRequest{Request: named.Request}}
	if err := errors.Join(f.Supported(), f.setChecksum(named.Checksum)); err != nil {
		f.Obstacle = err.Error()
	} else if f.ClientCert != "" {
		f.Obstacle = "client_cert, which is a file on the host"
	} else if f.CAPath != "" {
		f.Obstacle = "ca_path, which is a file on the host"
	}
	f.Optional = named.Optional
	return f
}

// fileOfTask returns false when the task downloads nothing from a server.
func fileOfTask(t *action.Task) (File, bool) {
	named, ok := first[download.File](t)
	if !ok || !isRemote(named.URL) {
		return File{}, false
	}
	return FileOf(named), true
}

func isRemote(address string) bool {
	return web.IsWeb(address) || strings.HasPrefix(strings.ToLower(address), "ftp:")
}

// GetURL is the action of ansible.builtin.get_url.
func GetURL() action.Action {
	return action.Action{Traits: action.Like(network.GetURL()), Wraps: true, Async: true, OneCall: true, Run: func(ctx context.Context, t *action.Task) (*value.Dict, error) {
		call := action.Call{Args: t.Args, Async: t.Async}
		if file, ok := fileOfTask(t); ok {
			call.Inputs = map[string]module.Input{}
			if err := supply(ctx, t, file, t.Check, call.Inputs); err != nil {
				return nil, err
			}
		}
		return t.RunModule(ctx, call)
	}}
}

// SupplyArchive adds the inputs by which the controller answers the download of an unarchive task, if it is to.
func SupplyArchive(ctx context.Context, t *action.Task, inputs map[string]module.Input) error {
	if file, ok := fileOfTask(t); ok {
		return supply(ctx, t, file, false, inputs)
	}
	return nil
}

func supply(ctx context.Context, t *action.Task, file File, headOnly bool, inputs map[string]module.Input) error {
	if t.ForcePython {
		file.Obstacle = "--modules=python"
	}
	address, err := url.Parse(strings.TrimSpace(file.URL))
	if err != nil {
		return nil //nolint:nilerr // the module reports it in its own words
	}
	use, ok, err := central(t, address.Host, file.Obstacle)
	if !ok {
		return err
	}
	s := newSupplier(ctx, t.Artifacts, use, file, headOnly)
	s.passesRefusals = true
	if !t.Artifacts.Pinned() {
		s.leaveToHost = func(why error) { t.Warnf("Each host fetches for itself in this task: %v.", why) }
	}
	s.addInputs(inputs)
	// The host may have the file and never ask, but a lock file has to hear of it all the same.
	if t.Artifacts.Pinned() {
		if _, err := s.file(); err != nil {
			return unfetched{err}
		}
	}
	return nil
}

// unfetched is the failure of a download that the module has not asked for yet. It will hear of it if it does.
type unfetched struct{ error }

func (u unfetched) Unwrap() error { return u.error }

// supplier answers a module's requests for a file and its checksums. Nothing is fetched until the module asks.
type supplier struct {
	fetcher    *artifact.Fetcher
	use        artifact.Use
	request    File
	file, list func() (store.Entry, error)
	// passesRefusals gives the module a server's error status, to report as if it had asked itself.
	passesRefusals bool
	// leaveToHost, when set, lets the module ask a server that the controller cannot talk to, and is told why.
	leaveToHost func(why error)
}

func newSupplier(ctx context.Context, fetcher *artifact.Fetcher, use artifact.Use, file File, headOnly bool) *supplier {
	s := &supplier{fetcher: fetcher, use: use, request: file}
	s.list = sync.OnceValues(func() (store.Entry, error) { return fetcher.File(ctx, use, file.Checksums()) })
	s.file = sync.OnceValues(func() (entry store.Entry, err error) {
		if file.Checksum, err = s.checksum(); err != nil {
			return entry, err
		}
		if headOnly {
			return fetcher.Describe(ctx, use, file.FileRequest)
		}
		return fetcher.File(ctx, use, file.FileRequest)
	})
	return s
}

// checksum returns what the file has to match, looking it up if need be.
func (s *supplier) checksum() (network.Checksum, error) {
	if s.request.ChecksumsURL == "" {
		return s.request.Checksum, nil
	}
	list, err := s.list()
	if err != nil {
		return network.Checksum{}, err
	}
	return s.request.ChecksumIn(s.fetcher, list)
}

// ChecksumIn finds the file's checksum in the list that Checksums asked for.
func (f File) ChecksumIn(fetcher *artifact.Fetcher, list store.Entry) (network.Checksum, error) {
	kept, err := fetcher.Store()
	if err != nil {
		return network.Checksum{}, err
	}
	content, err := kept.Read(list.Digest)
	if err != nil {
		return network.Checksum{}, &artifact.Error{Ref: list.Ref, Err: err}
	}
	text, _ := network.FindChecksum(string(content), network.FileName(f.URL))
	sum, ok := network.NewChecksum(f.Checksum.Algorithm, text)
	if !ok {
		return sum, fmt.Errorf("Unable to find a checksum for file '%s' in '%s'", network.FileName(f.URL), list.Ref)
	}
	return sum, nil
}

func (s *supplier) addInputs(inputs map[string]module.Input) {
	add := func(address string, fetch func() (store.Entry, error)) {
		inputs[download.ReplyInput(address)] = module.Input{Open: func(context.Context) (io.ReadCloser, error) { return s.reply(fetch()) }}
		inputs[download.BodyInput(address)] = module.Input{Open: func(context.Context) (io.ReadCloser, error) {
			entry, err := fetch()
			if err != nil || entry.Digest == "" {
				// A background job takes all its inputs, even the body of a refusal.
				return http.NoBody, nil //nolint:nilerr // the reply has told of it
			}
			return s.fetcher.Send(s.use, entry, entry.Digest)
		}}
	}
	add(s.request.URL, s.file)
	if s.request.ChecksumsURL != "" {
		add(s.request.ChecksumsURL, s.list)
	}
}

func (s *supplier) reply(entry store.Entry, err error) (io.ReadCloser, error) {
	reply := download.Reply{Status: http.StatusOK, Reason: "OK", URL: entry.Reference, Header: entry.Header.Clone(), Sums: entry.Sums}
	if server, _ := splitAddress(entry.Reference); entry.Location != "" {
		reply.URL = server + entry.Location
	}
	if refusal, ok := errors.AsType[*origin.Error](err); ok && refusal.Status != 0 && s.passesRefusals {
		reply = download.Reply{Status: refusal.Status, Reason: refusal.Reason}
	} else if s.request.Optional && errors.Is(err, lockfile.ErrNotListed) {
		reply = download.Reply{Status: http.StatusNotFound, Reason: http.StatusText(http.StatusNotFound)}
	} else if ok && refusal.Problem == origin.Unsupported && s.leaveToHost != nil {
		s.leaveToHost(refusal)
		reply = download.Reply{AskOrigin: true}
	} else if err != nil {
		return nil, err
	}
	// A host that has the withdrawn file must not take it for the newer one.
	if !entry.Replaced.IsZero() {
		reply.Header.Set("Last-Modified", entry.Replaced.Format(http.TimeFormat))
	}
	// A locked file replaces any other, however new that is.
	if s.fetcher.Locks(entry.Ref) {
		reply.Header.Del("Last-Modified")
	}
	text, err := json.Marshal(reply)
	return io.NopCloser(bytes.NewReader(text)), err
}
