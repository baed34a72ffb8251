package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"muster/internal/base/nss"
	"muster/internal/host/module"
	"muster/internal/host/module/loopback"
)

// files serves downloads on the loopback address, with a server for each user that may ask.
type files struct {
	ctx context.Context
	h   *module.Host

	mu      sync.Mutex
	servers map[string]*server
}

type server struct {
	*http.Server
	address string
	offered map[string]File
}

func newFiles(ctx context.Context, h *module.Host) *files {
	return &files{ctx: ctx, h: h, servers: map[string]*server{}}
}

// add offers an answer's files, and returns the server's address.
func (f *files) add(a Answer) (address string, err error) {
	if a.Files == nil {
		return "", nil
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	s := f.servers[a.User]
	if s == nil {
		if s, err = f.start(a.User); err != nil {
			return "", err
		}
		f.servers[a.User] = s
	}
	for _, file := range a.Files {
		s.offered[strconv.Itoa(file.ID)] = file
	}
	return s.address, nil
}

func (f *files) start(user string) (*server, error) {
	id, isNumber := strings.CutPrefix(user, "#")
	if user != "" && !isNumber {
		id = f.h.Names().Open("passwd").ByName(f.ctx, user).Text(nss.ID)
	}
	listener, err := loopback.Listen(module.When(id != "", id)...)
	if err != nil {
		return nil, err
	}
	s := &server{address: "http://" + listener.Addr().String(), offered: map[string]File{}}
	s.Server = &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id, _, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
		f.mu.Lock()
		file, found := s.offered[id]
		f.mu.Unlock()
		if found {
			f.send(w, r, file)
		} else {
			http.NotFound(w, r)
		}
	})}
	go func() { _ = s.Serve(listener) }()
	return s, nil
}

func (f *files) send(w http.ResponseWriter, r *http.Request, file File) {
	if file.Status != http.StatusOK {
		w.WriteHeader(file.Status)
		return
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	maps.Copy(w.Header(), file.Header)
	modified, _ := http.ParseTime(file.Header.Get("Last-Modified")) // the zero time means none
	content := &body{size: file.Size, open: func() (io.ReadCloser, error) {
		if f.h.HasInput(BodiesInput) {
			return f.h.Ask(r.Context(), BodiesInput, strconv.Itoa(file.ID))
		}
		return f.h.Open(r.Context(), BodyInput(file.ID))
	}}
	defer content.close()
	// A body that breaks off is shorter than its length, which the program reports.
	http.ServeContent(w, r, "", modified, content)
}

func (f *files) close() {
	for _, s := range f.servers {
		s.Close()
	}
}

func (f *files) restore(output string) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.servers {
		for id, file := range s.offered {
			output = strings.ReplaceAll(output, fmt.Sprintf("%s/%s/", s.address, id), file.Origin+"/")
		}
	}
	return output
}

// body lets a stream answer a request for a range: it is opened at the first read, and skips to where that is.
type body struct {
	open           func() (io.ReadCloser, error)
	stream         io.ReadCloser
	size, at, read int64
}

func (b *body) Seek(offset int64, whence int) (int64, error) {
	b.at = offset + [...]int64{io.SeekStart: 0, io.SeekCurrent: b.at, io.SeekEnd: b.size}[whence]
	return b.at, nil
}

func (b *body) Read(p []byte) (n int, err error) {
	if b.stream == nil {
		if b.stream, err = b.open(); err != nil {
			return 0, err
		}
	}
	if b.at < b.read {
		return 0, errors.New("ranges must come in order")
	} else if _, err := io.CopyN(io.Discard, b.stream, b.at-b.read); err != nil {
		return 0, err
	}
	n, err = b.stream.Read(p)
	b.at += int64(n)
	b.read = b.at
	return n, err
}

func (b *body) close() {
	if b.stream != nil {
		b.stream.Close()
	}
}
