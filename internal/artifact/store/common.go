package store

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"

	"muster/internal/base/folder"
)

// A store that other users can write to has two parts, each a whole layout. The common one is the folder itself, and gets
// only what anyone could have fetched. All else, and all that this user must be able to rely on, is in a private one.

// prepareBesideOthers makes s the private part, and the folder that it had the common one.
func (s *Store) prepareBesideOthers() (err error) {
	// Nothing is added to a folder that is something else.
	if _, err := s.readIndex(); err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return err
	}
	s.read.close()
	s.read = reading{}
	s.common, s.besideOthers = &Store{path: s.path, top: s.top}, true
	if s.top, err = privateFolder(s.common.top); err != nil {
		return err
	}
	if err := s.prepare(); err != nil {
		return err
	}
	err = s.joinCommon()
	if errors.Is(err, fs.ErrPermission) {
		// It is still one member's private store, until that member's next run.
		s.common.Close()
		s.common = nil
		return nil
	}
	return err
}

// privateFolder leaves nothing of root's in a user's folder, where the user could not remove it, unless root has no home to write to.
func privateFolder(common *folder.Folder) (*folder.Folder, error) {
	if common.Kind == folder.Borrowed {
		if home, err := inRootsHome(common); err == nil {
			return home, nil
		}
	}
	return common.Own(fmt.Sprint("private-", os.Geteuid()))
}

func inRootsHome(common *folder.Folder) (*folder.Folder, error) {
	root, err := user.LookupId("0")
	if err != nil {
		return nil, err
	}
	parent, err := folder.Open(filepath.Join(root.HomeDir, ".cache/muster/borrowed"), folder.Options{})
	if err != nil {
		return nil, err
	}
	defer parent.Close()
	return parent.Own(digits(DigestOf([]byte(common.Path())))[:16])
}

func (s *Store) joinCommon() error {
	common := s.common
	if common.top.Kind == folder.Team {
		if err := common.openFolders(); err != nil {
			return err
		}
		if err := common.withIndexLock(s.withdraw); err != nil {
			return err
		}
	}
	if err := common.prepare(); err != nil {
		return err
	}
	s.key = common.key
	return nil
}

const groupReads = 0o040

// withdraw moves to the private part what this user stored before the folder was shared, any of which may be secret.
func (s *Store) withdraw() error {
	common := s.common
	found, err := common.top.Stat(indexName)
	if err != nil || found.Mode&groupReads != 0 {
		return nil //nolint:nilerr // a new store has no index
	} else if int(found.Uid) != os.Geteuid() {
		return fs.ErrPermission
	}
	old, err := common.readIndex()
	if err == nil {
		err = errors.Join(common.loadKey(), moveOwn(common.blobs, s.blobs), moveOwn(common.notes, s.notes))
	}
	if s.key = common.key; err == nil {
		err = s.migrate(&old)
	}
	if err == nil {
		err = s.changeIndex(func(ix *index) { ix.entries = joined(ix.entries, old.entries) })
	}
	if err != nil {
		return err
	}
	return cmp.Or(common.dropJournal(), common.top.Remove(indexName))
}

func moveOwn(from, to *folder.Folder) error {
	names, err := from.Names()
	for _, name := range names {
		if found, gone := from.Stat(name); gone == nil && int(found.Uid) == os.Geteuid() && found.Mode&groupReads == 0 {
			err = errors.Join(err, from.Move(name, to, name))
		}
	}
	return err
}

// joined returns the first entries, and those of the second that say anything else.
func joined(first, second []Entry) []Entry {
	type identity struct {
		Ref
		sealed, digest, asker string
	}
	known := map[identity]bool{}
	for _, e := range first {
		known[identity{e.Ref, e.Sealed, e.Digest, e.Asker}] = true
	}
	return append(first, slices.DeleteFunc(second, func(e Entry) bool { return known[identity{e.Ref, e.Sealed, e.Digest, e.Asker}] })...)
}

// Share moves content that took no credentials to where the store's other users find it, if it has any.
func (s *Store) Share(digest string) error {
	if s.common == nil || !s.holds(digest) {
		return nil
	}
	w, err := s.common.NewWriter()
	if err != nil {
		return err
	}
	defer w.Close()
	if err := s.copyTo(w, digest); err != nil {
		return err
	}
	if err := w.Commit(); err != nil {
		return err
	}
	_ = s.blobs.Remove(digits(digest)) // another run may have been first
	return nil
}

// ShareEntry is Share for what an entry names, which it also lists there, unless its reference may hold a secret.
func (s *Store) ShareEntry(e Entry) error {
	if s.common == nil || s.concealed(e).Sealed != "" {
		return nil
	}
	if s.common.top.Kind == folder.Team {
		e.Source = ""
	}
	err := s.Share(e.Digest)
	if err == nil {
		err = s.common.Add(e)
	}
	// In a sticky folder, only one member can replace the index.
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func (s *Store) copyTo(w io.Writer, digest string) error {
	content, _, err := s.Open(digest)
	if err != nil {
		return err
	}
	defer content.Close()
	_, err = io.Copy(w, content)
	return err
}

// File returns the path of verified content, which holds until Close. Where another user could put something else
// under a path of the store, and for an archive, it is that of a copy.
func (s *Store) File(digest string) (string, error) {
	if !s.besideOthers && s.archive == nil {
		return filepath.Join(s.blobs.Path(), digits(digest)), s.Check(digest)
	}
	if path, made := s.copies.Load(digest); made {
		return path.(string), nil
	}
	copied, err := os.CreateTemp("", "muster-")
	if err != nil {
		return "", err
	}
	if err := errors.Join(s.copyTo(copied, digest), copied.Close()); err != nil {
		return "", errors.Join(err, os.Remove(copied.Name()))
	}
	path, raced := s.copies.LoadOrStore(digest, copied.Name())
	if raced {
		err = os.Remove(copied.Name())
	}
	return path.(string), err
}
