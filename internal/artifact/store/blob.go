package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"muster/internal/base/atomicfile"
)

const (
	partPrefix = "part-"
	// MaxDocument limits a manifest or an image's configuration, which are read whole.
	MaxDocument = 8 << 20
)

// DamagedError says that stored content is absent or is not what its digest says.
type DamagedError struct{ Store, Digest, Cause string }

func (e *DamagedError) Error() string {
	return fmt.Sprintf("%s in %s is damaged: %s", e.Digest, e.Store, e.Cause)
}

// DigestOf returns the digest of content, as sha256:HEX.
func DigestOf(content []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(content)) }

// IsDigest reports whether text is sha256: and 64 digits in lower case.
func IsDigest(text string) bool {
	digits, ok := strings.CutPrefix(text, "sha256:")
	return ok && len(digits) == 2*sha256.Size && strings.Trim(digits, "0123456789abcdef") == ""
}

func blobName(digest string) string { return blobsDir + "/" + strings.TrimPrefix(digest, "sha256:") }

func (s *Store) openBlob(digest string) (io.ReadCloser, int64, error) {
	if !IsDigest(digest) {
		return nil, 0, fmt.Errorf("%q is not a SHA-256 digest", digest)
	}
	content, size, err := s.open(blobName(digest))
	if errors.Is(err, fs.ErrNotExist) {
		err = &DamagedError{s.path, digest, "its content is absent"}
	}
	return content, size, err
}

// Has reports whether the content is present. It does not verify it.
func (s *Store) Has(digest string) bool {
	content, _, err := s.openBlob(digest)
	if err == nil {
		content.Close()
	}
	return err == nil
}

// Check verifies content, once for the life of the Store. Damaged content is removed from a folder,
// so that it is fetched again, and gives a *DamagedError.
func (s *Store) Check(digest string) error {
	check, _ := s.checks.LoadOrStore(digest, sync.OnceValue(func() error { return s.check(digest) }))
	return check.(func() error)()
}

func (s *Store) check(digest string) error {
	content, _, err := s.openBlob(digest)
	if err != nil {
		return err
	}
	defer content.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, content); err != nil {
		return err
	}
	found := "sha256:" + hex.EncodeToString(sum.Sum(nil))
	if found == digest {
		return nil
	}
	cause := "its content has the digest " + found
	if s.archive == nil && os.Remove(filepath.Join(s.path, blobName(digest))) == nil {
		cause += "; it has been removed, and the next run fetches it again"
	}
	return &DamagedError{s.path, digest, cause}
}

// Open reads content that has passed Check.
func (s *Store) Open(digest string) (content io.ReadCloser, size int64, err error) {
	if err := s.Check(digest); err != nil {
		return nil, 0, err
	}
	return s.openBlob(digest)
}

// Read returns verified content of at most MaxDocument bytes.
func (s *Store) Read(digest string) ([]byte, error) {
	content, size, err := s.Open(digest)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	if size > MaxDocument {
		return nil, fmt.Errorf("%s has %d bytes, and a manifest may have %d", digest, size, MaxDocument)
	}
	return io.ReadAll(content)
}

// Write stores small content and returns its digest.
func (s *Store) Write(content []byte) (string, error) {
	digest := DigestOf(content)
	if s.Has(digest) && s.Check(digest) == nil {
		return digest, nil
	}
	w, err := s.NewWriter()
	if err != nil {
		return "", err
	}
	defer w.Close()
	if _, err := w.Write(content); err != nil {
		return "", err
	}
	return digest, w.Commit()
}

// Writer takes in new content. Nothing of it is visible before Commit, and Close discards what was not committed.
type Writer struct {
	store *Store
	file  atomicfile.Draft
	sum   hash.Hash
	size  int64
}

// NewWriter starts new content.
func (s *Store) NewWriter() (*Writer, error) {
	if s.archive != nil {
		return nil, ErrReadOnly
	}
	file, err := atomicfile.NewDraft(filepath.Join(s.path, ingestDir), partPrefix)
	if err != nil {
		return nil, s.writeError(err)
	}
	return &Writer{store: s, file: file, sum: sha256.New()}, nil
}

func (s *Store) writeError(err error) error {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot write to the artifact store %s: %w", s.path, err)
}

func (w *Writer) Write(p []byte) (int, error) {
	n, err := w.file.WriteAt(p, w.size)
	w.sum.Write(p[:n])
	w.size += int64(n)
	return n, w.store.writeError(err)
}

// Reset forgets what was written.
func (w *Writer) Reset() error {
	w.sum.Reset()
	w.size = 0
	return w.store.writeError(w.file.Truncate(0))
}

// Digest returns the digest of what has been written.
func (w *Writer) Digest() string { return "sha256:" + hex.EncodeToString(w.sum.Sum(nil)) }

// Size returns how much has been written.
func (w *Writer) Size() int64 { return w.size }

// Commit puts the content in the store, under Digest.
func (w *Writer) Commit() error {
	if err := w.rename(blobName(w.Digest())); err != nil {
		return err
	}
	w.store.checks.Store(w.Digest(), func() error { return nil })
	return nil
}

func (w *Writer) rename(name string) error {
	return w.store.writeError(w.file.Commit(filepath.Join(w.store.path, name), atomicfile.SyncFile))
}

// Close ends the writing.
func (w *Writer) Close() { w.file.Discard() }
