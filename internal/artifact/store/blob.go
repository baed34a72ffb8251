package store

import (
	"cmp"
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

	"muster/internal/base/folder"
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

func digits(digest string) string { return strings.TrimPrefix(digest, "sha256:") }

func blobName(digest string) string { return blobsDir + "/" + digits(digest) }

func (s *Store) openBlob(digest string) (file, int64, error) {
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
	return s.holds(digest) || s.common != nil && s.common.holds(digest) || s.base(digest) != nil
}

func (s *Store) holds(digest string) bool {
	content, _, err := s.openBlob(digest)
	if err == nil {
		content.Close()
	}
	return err == nil
}

// holder returns the part of the store that has the content. A user's own goes only once the common part has it.
func (s *Store) holder(digest string) *Store {
	if s.common != nil && s.common.holds(digest) && !s.holds(digest) {
		return s.common
	}
	return s
}

// Check verifies content, once for the life of the Store. Damaged content is removed from a folder,
// so that it is fetched again, and gives a *DamagedError.
func (s *Store) Check(digest string) error {
	content, _, err := s.Open(digest)
	if err == nil {
		content.Close()
	}
	return err
}

// Open reads content that has passed Check.
func (s *Store) Open(digest string) (io.ReadCloser, int64, error) {
	if base := s.base(digest); base != nil {
		return base.Open(digest)
	}
	content, size, err := s.openBlob(digest)
	if err != nil && s.common != nil {
		return s.common.Open(digest)
	}
	if check, known := s.checks.Load(digest); err != nil && known {
		// What has removed the content says more than its absence.
		_, damage := check.(func() (*pieces, error))()
		return nil, 0, cmp.Or(damage, err)
	} else if err != nil {
		return nil, 0, err
	}
	check, _ := s.checks.LoadOrStore(digest, sync.OnceValues(func() (*pieces, error) { return s.check(digest, content, size) }))
	verified, err := check.(func() (*pieces, error))()
	if err != nil {
		content.Close()
		return nil, 0, err
	}
	if verified != nil {
		return verified.guard(content, &DamagedError{s.path, digest, "it was changed while in use"}), verified.size, nil
	}
	return content, size, nil
}

// check returns the sums of the content's pieces if another user could change it afterwards, as any may an archive.
func (s *Store) check(digest string, content io.ReaderAt, size int64) (verified *pieces, err error) {
	sum := sha256.New()
	if whole := io.NewSectionReader(content, 0, size); s.archive != nil || s.top.Kind != folder.Private {
		verified, err = sumPieces(whole, size, sum)
	} else {
		_, err = io.CopyBuffer(sum, whole, make([]byte, min(size+1, pieceSize)))
	}
	found := "sha256:" + hex.EncodeToString(sum.Sum(nil))
	if err != nil || found == digest {
		return verified, err
	}
	cause := "its content has the digest " + found
	if s.archive == nil && s.blobs.Remove(digits(digest)) == nil {
		cause += "; it has been removed, and the next run fetches it again"
	}
	return nil, &DamagedError{s.path, digest, cause}
}

// Read returns verified content of at most MaxDocument bytes.
func (s *Store) Read(digest string) ([]byte, error) { return s.readUpTo(digest, MaxDocument) }

func (s *Store) readUpTo(digest string, limit int64) ([]byte, error) {
	content, size, err := s.Open(digest)
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return readWhole(digest, content, size, limit)
}

func readWhole(name string, content io.Reader, size, limit int64) ([]byte, error) {
	if size > limit {
		return nil, fmt.Errorf("%s has %d bytes, and may have %d", name, size, limit)
	}
	text := make([]byte, size)
	_, err := io.ReadFull(content, text)
	return text, err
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
	file  *os.File
	sum   hash.Hash
	size  int64
}

// NewWriter starts new content.
func (s *Store) NewWriter() (*Writer, error) {
	if s.archive != nil {
		return nil, ErrReadOnly
	}
	file, err := s.ingest.CreateTemp(partPrefix)
	if err != nil {
		return nil, s.writeError(err)
	}
	return &Writer{store: s, file: file, sum: sha256.New()}, nil
}

func (s *Store) writeError(err error) error {
	if err == nil {
		return nil
	}
	// A draft's name tells nobody anything.
	if failure, ok := errors.AsType[*fs.PathError](err); ok && strings.HasPrefix(filepath.Base(failure.Path), partPrefix) {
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
	if w.store.top.Kind == folder.Private {
		w.store.checks.Store(w.Digest(), func() (*pieces, error) { return nil, nil })
	} else {
		w.store.checks.Delete(w.Digest())
	}
	return nil
}

func (w *Writer) rename(name string) error {
	err := errors.Join(w.file.Sync(), w.file.Close())
	if dir, name := w.store.place(name); err == nil {
		err = w.store.ingest.Move(filepath.Base(w.file.Name()), dir, name)
	}
	return w.store.writeError(err)
}

// Close ends the writing.
func (w *Writer) Close() {
	w.file.Close()
	_ = w.store.ingest.Remove(filepath.Base(w.file.Name())) // what was committed has left
}
