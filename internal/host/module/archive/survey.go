package archive

import (
	"archive/tar"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// eachSelected visits the members that the task asks for, under their names in the destination.
// A member whose whole name was stripped is not unpacked, but it does give dest the task's attributes.
func (u *unpacker) eachSelected(ctx context.Context, visit func(member) error) error {
	admits := u.admitsInTar
	if u.isZip() {
		admits = u.admitsInZip
	}
	return u.each(u.file, u.o.Zone(), func(m member) error {
		if err := ctx.Err(); err != nil || !admits(m.Name) {
			return err
		}
		if m.Name = u.rename(m.Name); m.Typeflag == tar.TypeLink {
			m.Linkname = u.rename(m.Linkname)
		}
		return visit(m)
	})
}

// survey reads the whole archive before anything is changed, so that a damaged or unsafe one changes nothing.
func (u *unpacker) survey(ctx context.Context) error {
	u.names, u.differences = nil, nil
	err := u.eachSelected(ctx, func(m member) error {
		switch {
		case climbs(m.Name) || m.Typeflag == tar.TypeLink && climbs(m.Linkname):
			return escapeError(m.Name)
		case filepath.Clean(m.Name) == "." && m.Name != "" && !m.isDir():
			return escapeError(m.Name) // it would take the place of the destination itself
		case !m.isFile() && !m.isDir() && m.Typeflag != tar.TypeLink && m.Typeflag != tar.TypeSymlink:
			return module.UsePython("an archive with devices or pipes")
		}
		u.names = append(u.names, m.Name)
		if m.Name != "" && (u.differences == nil || u.isZip()) {
			if flags := u.compare(ctx, m); flags != "" {
				u.differences = append(u.differences, flags+" "+m.Name+"\n")
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case u.missing() != "":
		return fmt.Errorf("%s: Not found in archive", u.missing())
	case len(u.names) == 0 && !u.isZip():
		return errors.New("found no files in archive. Empty archive files are not supported.")
	case u.isZip() && u.differences != nil && !u.o.Check:
		return u.eachSelected(ctx, verify)
	}
	return nil
}

// compare returns how the destination differs from a member, in the style of rsync's itemized list, or "".
func (u *unpacker) compare(ctx context.Context, m member) string {
	kind := map[byte]string{tar.TypeDir: "d", tar.TypeSymlink: "L", tar.TypeReg: "f", tar.TypeLink: "f"}[m.Typeflag]
	path, err := u.root.locate(m.Name)
	var info fileops.Info
	if err == nil {
		info, err = fileops.Lstat(path)
	}
	switch {
	case err != nil:
		return ">" + kind + "++++++.??"
	case m.Typeflag == tar.TypeLink || u.isZip() && u.keeps(m, &info):
		return ""
	case !u.isZip() && !m.isKindOf(&info):
		return "" // Ansible overlooks what tar says of this, so that a link may stand in for a directory
	case m.Typeflag == tar.TypeSymlink:
		if target, _ := os.Readlink(path); target == m.Linkname {
			return ""
		}
		return "cL++++++.??"
	case !m.isKindOf(&info):
		return "c" + kind + "++++++.??"
	}
	uid, gid := u.owners(ctx, m)
	owned := u.isZip() || m.isFile() && os.Geteuid() == 0
	flags := []byte("." + kind + ".......??")
	for _, aspect := range []struct {
		column  int
		letter  byte
		differs bool
	}{
		{2, 'c', m.isFile() && (info.Size != m.Size || !holds(path, m))},
		{3, 's', m.isFile() && info.Size != m.Size},
		{4, 't', m.isFile() && info.Mtim.Nano()/1e9 != m.ModTime.Unix()},
		{5, 'p', u.Mode == nil && info.Perm() != uint32(m.Mode)&0o7777},
		{6, 'o', owned && !u.Owner.Set && info.Uid != uid},
		{6, 'g', owned && !u.Group.Set && info.Gid != gid},
	} {
		if aspect.differs {
			flags[aspect.column] = aspect.letter
		}
	}
	if string(flags[2:]) == ".......??" {
		return ""
	}
	return string(flags)
}

func holds(path string, m member) bool {
	content, err := m.content()
	if err != nil {
		return false
	}
	defer content.Close()
	return fileops.Holds(path, content)
}

// keeps reports whether keep_newer protects the file that is there. tar also keeps one of the same age.
func (u *unpacker) keeps(m member, existing *fileops.Info) bool {
	newer := existing.Mtim.Nano()/1e9 - m.ModTime.Unix()
	return u.KeepNewer && !existing.IsDir() && (newer > 0 || newer == 0 && !u.isZip())
}

// restoresOwners is true where tar would: for root.
func (u *unpacker) restoresOwners() bool { return !u.isZip() && !u.noSameOwner && os.Geteuid() == 0 }

// owners goes by the member's names where this host knows them, and else by its numbers.
// What a zip file holds belongs to whoever unpacks it.
func (u *unpacker) owners(ctx context.Context, m member) (uid, gid uint32) {
	if u.isZip() {
		return uint32(os.Getuid()), uint32(os.Getgid())
	}
	uid, gid = uint32(m.Uid), uint32(m.Gid)
	if user, ok := u.o.User(ctx, m.Uname); ok {
		uid = user.ID
	}
	if group, ok := u.o.Group(ctx, m.Gname); ok {
		gid = group.ID
	}
	return uid, gid
}

func (u *unpacker) perm(m member) uint32 {
	if u.isZip() || os.Geteuid() == 0 {
		return uint32(m.Mode) & 0o7777
	}
	return uint32(m.Mode) & 0o777 &^ fileops.Umask()
}
