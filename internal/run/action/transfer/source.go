// Package transfer has the actions that move files between the controller and a host.
package transfer

import (
	"bytes"
	"context"
	"hash/crc32"
	"io"
	"os"
	"sync"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/files"
	"muster/internal/project/datafile"
	"muster/internal/run/action"
)

// inlineLimit is the size up to which content travels with the request. Sending that much
// to a host that has it costs less than a second round trip to one that has not.
const inlineLimit = 16 << 10

// source is content on the controller.
type source struct {
	// name is the file it came from.
	name string
	open func() (io.ReadCloser, error)
	size int64
	sha1 string
	crc  uint32
	// data is the whole content, when it is small.
	data []byte
	// decrypted is set if the content is not what is on disk.
	decrypted bool
	// md5 is only ever reported, and slow, so it waits until a host has taken the content.
	md5 func() (string, error)
}

func newSource(ctx context.Context, name string, open func() (io.ReadCloser, error)) (*source, error) {
	s := &source{name: name, open: open}
	sha1, crc, head := fileops.NewHash("sha1"), crc32.NewIEEE(), &prefix{data: []byte{}}
	var err error
	if s.size, err = s.writeTo(ctx, io.MultiWriter(sha1, crc, head)); err != nil {
		return nil, err
	}
	if s.sha1, s.crc = fileops.Hex(sha1), crc.Sum32(); s.size <= inlineLimit {
		s.data = head.data
	}
	s.md5 = sync.OnceValues(func() (string, error) {
		md5 := fileops.NewHash("md5")
		_, err := s.writeTo(context.WithoutCancel(ctx), md5)
		return fileops.Hex(md5), err
	})
	return s, nil
}

func textSource(ctx context.Context, name string, data []byte) (*source, error) {
	return newSource(ctx, name, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(data)), nil })
}

// prefix keeps what is written to it, up to about inlineLimit.
type prefix struct{ data []byte }

func (p *prefix) Write(chunk []byte) (int, error) {
	if len(p.data)+len(chunk) <= inlineLimit {
		p.data = append(p.data, chunk...)
	}
	return len(chunk), nil
}

func (s *source) writeTo(ctx context.Context, w io.Writer) (int64, error) {
	content, err := s.open()
	if err != nil {
		return 0, err
	}
	defer content.Close()
	return fileops.Copy(ctx, w, content)
}

func (s *source) input() module.Input {
	if s.data != nil {
		return module.Input{Data: s.data}
	}
	return streamed(s.open)
}

func streamed(open func() (io.ReadCloser, error)) module.Input {
	return module.Input{Open: func(context.Context) (io.ReadCloser, error) { return open() }}
}

func (s *source) item(path string, mode uint32) files.Item {
	return files.Item{Path: []byte(path), Mode: mode, Size: s.size, SHA1: s.sha1, CRC: s.crc}
}

// note tells the history of a file. Nothing that is kept may follow from the content of a vault.
func (s *source) note(t *action.Task) {
	if s.decrypted {
		t.Uses(s.name)
	} else {
		t.UsesSummed(datafile.FileInput(s.name, s.size, s.sha1))
	}
}

func opener(t *action.Task, path string, decrypt bool) func() (io.ReadCloser, error) {
	if loader := t.Files; decrypt {
		return func() (io.ReadCloser, error) { return loader.Open(path) }
	}
	return func() (io.ReadCloser, error) { return os.Open(path) }
}

// sources has each file read once for all the hosts that it goes to.
type sources struct{ byVersion sync.Map }

// version changes when a task rewrites the file during the run.
type version struct {
	path                  string
	decrypt               bool
	inode                 uint64
	size, written, change int64
}

func (c *sources) load(ctx context.Context, t *action.Task, path string, info *fileops.Info, decrypt bool) (*source, error) {
	key := version{path, decrypt, info.Ino, info.Size, info.Mtim.Nano(), info.Ctim.Nano()}
	open := opener(t, path, decrypt)
	load, _ := c.byVersion.LoadOrStore(key, sync.OnceValues(func() (*source, error) {
		// Other hosts wait for this, so one host's timeout must not end it.
		s, err := newSource(context.WithoutCancel(ctx), path, open)
		if err == nil {
			s.decrypted = s.size != info.Size
		}
		return s, err
	}))
	return load.(func() (*source, error))()
}
