package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/fileuse"
)

type statArgs struct {
	Path       module.Path `arg:"path,required" alias:"dest,name"`
	Follow     bool        `arg:"follow" default:"false"`
	Checksum   bool        `arg:"get_checksum" default:"true"`
	Mime       bool        `arg:"get_mime" default:"true" alias:"mime,mime_type,mime-type"`
	Attributes bool        `arg:"get_attributes" default:"true" alias:"attr,attributes"`
	SELinux    bool        `arg:"get_selinux_context" default:"false"`
	Algorithm  string      `arg:"checksum_algorithm" default:"sha1" oneof:"md5,sha1,sha224,sha256,sha384,sha512" alias:"checksum,checksum_algo"`
}

func (a statArgs) Files() fileuse.Use {
	return fileuse.Use{Kind: fileuse.Look, Reads: []string{string(a.Path)}}
}

// Stat is ansible.builtin.stat.
func Stat() *module.Module {
	return fileops.Define("ansible.builtin.stat", planStat).LooksAhead().OnlyReads().Stoppable()
}

func planStat(ctx context.Context, o *fileops.Ops, a statArgs) (module.Plan, error) {
	path, look := o.Locate(a.Path), fileops.Lstat
	if a.Follow {
		look = fileops.Stat
	}
	info, err := look(path)
	stat := value.NewDictSize(48).Set("exists", value.Bool(err == nil))
	report := module.Report(value.NewDict().Set("stat", stat))
	if errors.Is(err, os.ErrNotExist) {
		return report, nil
	} else if err != nil {
		return report, errors.New(fileops.Strerror(err))
	}
	describe(o, stat.Set("path", value.String(string(a.Path))), &info)
	describeAccess(ctx, o, stat, path, &info)
	if a.Checksum && info.IsRegular() && stat.Flag("readable") {
		sum, err := o.Digest(ctx, path, a.Algorithm)
		if err != nil {
			return report, err
		}
		stat.Set("checksum", value.String(sum))
	}
	if a.Mime {
		mimeType, charset := mimeOf(ctx, o, path)
		stat.Set("mimetype", value.String(mimeType)).Set("charset", value.String(charset))
	}
	if a.Attributes {
		describeFlags(stat, path)
	}
	if a.SELinux {
		context := value.NewList(value.None, value.None, value.None)
		if label := fileops.Label(path); label != nil {
			context = value.Strings(label)
		}
		stat.Set("selinux_context", context)
	}
	return report, nil
}

type namedBits struct {
	name string
	bits uint32
}

// describe adds the keys that stat and find share.
func describe(o *fileops.Ops, to *value.Dict, info *fileops.Info) *value.Dict {
	to.Set("mode", value.String(fmt.Sprintf("%04o", info.Perm())))
	for _, kind := range [...]namedBits{
		{"isdir", unix.S_IFDIR}, {"ischr", unix.S_IFCHR}, {"isblk", unix.S_IFBLK}, {"isreg", unix.S_IFREG},
		{"isfifo", unix.S_IFIFO}, {"islnk", unix.S_IFLNK}, {"issock", unix.S_IFSOCK},
	} {
		to.Set(kind.name, value.Bool(info.Is(kind.bits)))
	}
	to.Set("uid", value.Int(info.Uid)).Set("gid", value.Int(info.Gid)).Set("size", value.Int(info.Size))
	to.Set("inode", value.From(info.Ino)).Set("dev", value.From(info.Dev)).Set("nlink", value.Int(info.Nlink))
	to.Set("atime", value.Float(fileops.Seconds(info.Atim))).Set("mtime", value.Float(fileops.Seconds(info.Mtim)))
	to.Set("ctime", value.Float(fileops.Seconds(info.Ctim)))
	for _, perm := range [...]namedBits{
		{"wusr", 0o200}, {"rusr", 0o400}, {"xusr", 0o100}, {"wgrp", 0o020}, {"rgrp", 0o040}, {"xgrp", 0o010},
		{"woth", 0o002}, {"roth", 0o004}, {"xoth", 0o001}, {"isuid", unix.S_ISUID}, {"isgid", unix.S_ISGID},
	} {
		to.Set(perm.name, value.Bool(info.Perm()&perm.bits != 0))
	}
	if o.Compat.ReportsDiskUsage {
		to.Set("blocks", value.Int(info.Blocks)).Set("disk_usage_bytes", value.Int(info.Blocks*512))
	}
	return to
}

func describeAccess(ctx context.Context, o *fileops.Ops, to *value.Dict, path string, info *fileops.Info) {
	to.Set("blocks", value.Int(info.Blocks)).Set("block_size", value.Int(info.Blksize)).Set("device_type", value.From(info.Rdev))
	for _, access := range [...]namedBits{{"readable", unix.R_OK}, {"writeable", unix.W_OK}, {"executable", unix.X_OK}} {
		to.Set(access.name, value.Bool(unix.Access(path, access.bits) == nil))
	}
	if info.IsLink() {
		target, _ := os.Readlink(path) // it can only fail if the link has just gone
		to.Set("lnk_source", value.String(fileops.Realpath(path))).Set("lnk_target", value.String(target))
	}
	if user, ok := o.UserByID(ctx, info.Uid); ok {
		to.Set("pw_name", value.String(user.Name))
	}
	if group, ok := o.GroupByID(ctx, info.Gid); ok {
		to.Set("gr_name", value.String(group.Name))
	}
}

// mimeOf asks file(1), whose database is the host's own.
func mimeOf(ctx context.Context, o *fileops.Ops, path string) (mimeType, charset string) {
	program, err := o.LookPath("file")
	if err != nil {
		return "unknown", "unknown"
	}
	if fileops.StateOf(path) == fileops.Directory {
		return "inode/directory", "binary"
	}
	query := module.Command{Argv: []string{program, "--brief", "--mime-type", "--mime-encoding", "--", path}, Query: true}
	// Given the name, it would move the access time. It does not read an empty file, and needs the name for a mode that matters.
	if info, err := fileops.Lstat(path); err == nil && o.Ahead() && info.IsRegular() && info.Size > 0 && info.Perm()&0o7111 == 0 {
		content, err := o.OpenFile(path)
		if err != nil {
			_ = o.NotAhead("cannot read the file")
			return "", ""
		}
		defer content.Close()
		query.Argv[len(query.Argv)-1], query.Stdin = "-", content
	}
	out, err := o.Run(ctx, query)
	if mimeType, charset, ok := strings.Cut(strings.TrimSpace(out.Stdout), "; charset="); ok && err == nil && out.RC == 0 {
		return mimeType, charset
	}
	return "unknown", "unknown"
}

func describeFlags(to *value.Dict, path string) {
	const known = "AacCdDeEiIjNsStTu"
	names := [len(known)]string{"noatime", "append", "compressed", "nocow", "nodump", "dirsync", "extents", "encrypted",
		"immutable", "indexed", "journalled", "inline", "zero", "synchronous", "notail", "blockroot", "undelete"}
	letters, generation := fileops.InodeFlags(path)
	version, attributes := value.Value(value.String(generation)), value.NewList()
	if generation == "" {
		version, letters = value.None, "" // lsattr -v gives up on such a file
	}
	for _, letter := range letters {
		if i := strings.IndexRune(known, letter); i >= 0 {
			attributes.Append(value.String(names[i]))
		}
	}
	to.Set("version", version).Set("attributes", attributes).Set("attr_flags", value.String(letters))
}
