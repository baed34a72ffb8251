package depot

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const (
	cacheRoot = "/var/cache/muster"
	// receiptsName lists the digests of the indexes that have come into a folder.
	receiptsName = "receipts"
)

// Folder is where a package manager keeps the indexes that come through the controller, apart from the host's own.
type Folder struct {
	Path   string
	client *Client
	// lock is nil for a temporary folder.
	lock *flock.Flock
}

// TemporaryFolder returns one that Close removes. The client may be nil.
func TemporaryFolder(c *Client) (*Folder, error) {
	path, err := os.MkdirTemp("", "muster-packages-")
	if err == nil {
		// apt checks signatures as a user of its own.
		err = os.Chmod(path, 0o755)
	}
	return &Folder{Path: path, client: c}, err
}

// Folder returns the one that root keeps from call to call, emptied if it has an index that the lock does not list.
// The caller closes it.
func (c *Client) Folder(ctx context.Context, manager string, listing Listing) (*Folder, error) {
	if os.Geteuid() != 0 {
		return TemporaryFolder(c)
	}
	f := &Folder{Path: filepath.Join(cacheRoot, manager), client: c}
	if c.Held {
		f.Path += "-locked"
	}
	f.lock = flock.New(f.Path + ".lock")
	err := MakeFolders(cacheRoot)
	if err == nil {
		_, err = f.lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err == nil && !f.holdsOnly(listing.Indexes) {
		err = os.RemoveAll(f.Path)
	}
	if err = errors.Join(err, MakeFolders(f.Path)); err != nil {
		f.Close()
		return nil, fmt.Errorf("cannot keep the indexes of packages in %s: %w", f.Path, err)
	}
	return f, nil
}

// MakeFolders makes folders that anyone can enter, whatever the umask.
func MakeFolders(paths ...string) (err error) {
	for _, path := range paths {
		err = errors.Join(err, os.MkdirAll(path, 0o755), os.Chmod(path, 0o755))
	}
	return err
}

func (f *Folder) holdsOnly(indexes []Listed) bool {
	receipts, _ := os.ReadFile(filepath.Join(f.Path, receiptsName)) // a new folder has none
	for digest := range strings.FieldsSeq(string(receipts)) {
		if !slices.ContainsFunc(indexes, func(l Listed) bool { return l.Digest == digest }) {
			return false
		}
	}
	return true
}

// Get is the client's, for content that may stay in the folder.
func (f *Folder) Get(ctx context.Context, r Request) (*Reply, error) {
	reply, err := f.client.Get(ctx, r)
	if err != nil || reply.Status != http.StatusOK || !r.Index || r.Unpinned || !f.client.Held {
		return reply, err
	}
	path := filepath.Join(f.Path, receiptsName)
	if known, _ := os.ReadFile(path); strings.Contains(string(known), reply.Digest) {
		return reply, nil
	}
	receipts, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err == nil {
		_, err = fmt.Fprintln(receipts, reply.Digest)
		err = errors.Join(err, receipts.Close())
	}
	if err != nil {
		reply.Close()
		return nil, err
	}
	return reply, nil
}

// Close lets go of the folder.
func (f *Folder) Close() {
	if f.lock == nil {
		os.RemoveAll(f.Path)
	} else {
		f.lock.Close()
	}
}
