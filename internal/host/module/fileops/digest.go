package fileops

import (
	"bytes"
	"context"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha3"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"os"
	"sync"
)

// NewHash returns a hash by its name in Python's hashlib, or nil.
func NewHash(algorithm string) hash.Hash {
	switch algorithm {
	case "md5":
		return md5.New()
	case "sha1":
		return sha1.New()
	case "sha224":
		return sha256.New224()
	case "sha256":
		return sha256.New()
	case "sha384":
		return sha512.New384()
	case "sha512":
		return sha512.New()
	case "sha3_224":
		return sha3.New224()
	case "sha3_256":
		return sha3.New256()
	case "sha3_384":
		return sha3.New384()
	case "sha3_512":
		return sha3.New512()
	}
	return nil
}

// Hex returns what a hash has summed so far.
func Hex(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)) }

// Digest returns the checksum of a file by an algorithm that NewHash knows.
func (o *Ops) Digest(ctx context.Context, path, algorithm string) (string, error) {
	sum := NewHash(algorithm)
	err := o.ReadInto(ctx, sum, path)
	return Hex(sum), err
}

// ReadInto copies a file's content to w.
func ReadInto(ctx context.Context, w io.Writer, path string) error {
	return readInto(ctx, w, path, os.Open)
}

// ReadInto is that function for a file that the task names.
func (o *Ops) ReadInto(ctx context.Context, w io.Writer, path string) error {
	return readInto(ctx, w, path, o.OpenFile)
}

type opener func(path string) (*os.File, error)

func readInto(ctx context.Context, w io.Writer, path string, open opener) error {
	file, err := open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = Copy(ctx, w, file)
	return err
}

const bufferSize = 128 << 10

var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Copy is io.Copy with a reused buffer, and it stops when ctx ends.
func Copy(ctx context.Context, w io.Writer, r io.Reader) (int64, error) {
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	return io.CopyBuffer(struct{ io.Writer }{w}, cancellable{ctx, r}, buffer[:])
}

type cancellable struct {
	ctx context.Context
	r   io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}

// Holds reports whether the file at path has exactly this content. One that cannot be read has not.
func Holds(path string, content io.Reader) bool { return holds(path, content, os.Open) }

// Holds is that function for a file that the task names.
func (o *Ops) Holds(path string, content io.Reader) bool { return holds(path, content, o.OpenFile) }

func holds(path string, content io.Reader, open opener) bool {
	file, err := open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	buffer := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(buffer)
	ours, theirs := buffer[:bufferSize/2], buffer[bufferSize/2:]
	for {
		n, err := io.ReadFull(file, ours)
		m, _ := io.ReadFull(content, theirs)
		if !bytes.Equal(ours[:n], theirs[:m]) {
			return false
		}
		if err != nil {
			return errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
		}
	}
}
