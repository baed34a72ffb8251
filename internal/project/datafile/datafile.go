// Package datafile reads the user's YAML and JSON files, decrypting those in a vault, and remembers them.
package datafile

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"sync"
	"sync/atomic"

	"muster/internal/base/compat"
	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/py/yaml"
)

// Loader is safe for concurrent use, and its zero value works. It reads a file again only once that has changed.
type Loader struct {
	Keyring *vault.Keyring
	Warn    diag.Warner
	// OnRead hears each source when it is read from disk.
	OnRead func(*diag.Source)
	// OnSecret hears the data of each encrypted file, so that it can be masked.
	OnSecret func(value.Value)
	// Inputs takes the files that a run uses without loading them. It may be nil.
	Inputs *Inputs
	// DuplicateKeys and Profile are those of yaml.Options.
	DuplicateKeys string
	Profile       compat.Profile
	// Extensions replaces .yml, .yaml and .json as the endings of variable files.
	Extensions []string

	// loud is the loader that a quiet one was made from.
	loud *Loader

	mu       sync.Mutex
	files    map[string]*file
	readings map[string]*Reading
	// sources holds those of the readings, in order.
	sources []*diag.Source
}

type file struct {
	info   os.FileInfo
	source func() (*diag.Source, error)
	value  func() (value.Value, error)
	// read and parsed say that source and value have nothing left to do.
	read, parsed atomic.Bool
}

func (f *file) isAsIn(info os.FileInfo) bool {
	return f != nil && os.SameFile(f.info, info) && f.info.ModTime().Equal(info.ModTime()) && f.info.Size() == info.Size()
}

func (l *Loader) file(path string, toParse bool) (*file, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if l.loud != nil {
		if f, err := l.loud.lend(path, info, toParse); f != nil || err != nil {
			return f, err
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if f := l.files[path]; f.isAsIn(info) {
		return f, nil
	}
	f := &file{info: info}
	f.source = sync.OnceValues(func() (*diag.Source, error) {
		defer f.read.Store(true)
		return l.read(path)
	})
	f.value = sync.OnceValues(func() (value.Value, error) {
		defer f.parsed.Store(true)
		src, err := f.source()
		if err != nil {
			return nil, err
		}
		v, err := l.Parse(src)
		if err == nil && src.Secret && l.OnSecret != nil {
			l.OnSecret(v)
		}
		return v, err
	})
	if l.files == nil {
		l.files = map[string]*file{}
	}
	l.files[path] = f
	return f, nil
}

func (l *Loader) read(path string) (*diag.Source, error) {
	src, err := yaml.ReadSource(path)
	if err != nil {
		return nil, err
	}
	onDisk := src.Text
	if vault.IsEncrypted([]byte(src.Text[:min(len(src.Text), sniffSize)])) {
		plaintext, err := l.decrypt(path, []byte(src.Text))
		if err != nil {
			return nil, err
		}
		src.Text, src.Secret = string(plaintext), true
	}
	l.remember(src, onDisk)
	if l.OnRead != nil {
		l.OnRead(src)
	}
	return src, nil
}

// sniffSize is enough of a file to tell whether it is encrypted.
const sniffSize = 32

func (l *Loader) decrypt(path string, data []byte) ([]byte, error) {
	plaintext, err := l.Keyring.Decrypt(data)
	return plaintext, diag.At(diag.Pos{Src: &diag.Source{Path: path}}, err)
}

// Source returns a file's content, decrypted. It may be in any encoding, or no text at all.
func (l *Loader) Source(path string) (*diag.Source, error) {
	f, err := l.file(path, false)
	if err != nil {
		return nil, err
	}
	return f.source()
}

// Text is Source for a file that must be UTF-8.
func (l *Loader) Text(path string) (*diag.Source, error) {
	src, err := l.Source(path)
	if err != nil {
		return nil, err
	}
	return src, textfile.Check(src)
}

// Load returns a file's data, whose strings are trusted. It is shared, and must not be changed.
func (l *Loader) Load(path string) (value.Value, error) {
	f, err := l.file(path, true)
	if err != nil {
		return nil, err
	}
	return f.value()
}

// Parse loads text that the user wrote as Load does a file.
func (l *Loader) Parse(src *diag.Source) (value.Value, error) {
	return yaml.Load(src, yaml.Options{Trusted: true, Warn: l.Warn, DuplicateKeys: l.DuplicateKeys, Profile: l.Profile})
}

// LoadVars is Load for a file that must hold a mapping, or nothing.
func (l *Loader) LoadVars(path string) (*value.Dict, error) {
	v, err := l.Load(path)
	if err != nil {
		return nil, err
	}
	if dict, ok := v.(*value.Dict); ok {
		return dict, nil
	}
	if !value.Truthy(v) {
		return value.NewDict(), nil
	}
	pos := value.PosOf(v).Or(diag.Pos{Src: &diag.Source{Path: path}})
	return nil, diag.Errorf(pos, "A file of variables must hold a dictionary, not a %s.", v.TypeName()).
		WithHelp("Write one `name: value` on each line.")
}

// Open streams a file, unless it is encrypted: then it is decrypted in memory.
func (l *Loader) Open(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	reader := bufio.NewReader(file)
	// An error here comes back on the first read.
	if start, _ := reader.Peek(sniffSize); !vault.IsEncrypted(start) {
		return struct {
			io.Reader
			io.Closer
		}{reader, file}, nil
	}
	defer file.Close()
	if len(l.Keyring.Secrets()) == 0 {
		return nil, diag.Errorf(diag.Pos{}, "A vault password or secret must be specified to decrypt %s", path)
	}
	data, err := io.ReadAll(reader)
	if err != nil {
		return nil, err
	}
	if data, err = l.decrypt(path, data); err != nil {
		return nil, err
	}
	if l.OnSecret != nil {
		l.OnSecret(value.String(string(data)))
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}
