package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// member is one entry of an archive of either kind. Its header's Typeflag says what it is.
type member struct {
	*tar.Header
	// content is valid until the next member is read.
	content func() (io.ReadCloser, error)
}

func (m *member) isDir() bool  { return m.Typeflag == tar.TypeDir }
func (m *member) isFile() bool { return m.Typeflag == tar.TypeReg }

func (m *member) isKindOf(info *fileops.Info) bool {
	return m.isDir() == info.IsDir() && m.isFile() == info.IsRegular()
}

// format is a kind of archive.
type format struct {
	// handler is Ansible's name for it, which results report.
	handler    string
	decompress func(io.Reader) (io.ReadCloser, error)
}

func (f format) isZip() bool { return f.decompress == nil }

// detect tells the format by content, since the name of a download says little.
func detect(file *os.File) (format, error) {
	head := make([]byte, 512)
	n, err := file.ReadAt(head, 0)
	if err != nil && !errors.Is(err, io.EOF) {
		return format{}, err
	}
	starts := func(magic string) bool { return bytes.HasPrefix(head[:n], []byte(magic)) }
	switch {
	case string(head[257:262]) == "ustar":
	case starts("\x1f\x8b"):
		return format{"TgzArchive", func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }}, nil
	case starts("BZh"):
		return format{"TarArchive", func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }}, nil
	case starts("\xfd7zXZ\x00"):
		return format{"TarArchive", openXZ}, nil
	case starts("\x28\xb5\x2f\xfd"), starts("\x50\x2a\x4d\x18"):
		return format{"TarArchive", openZstd}, nil
	case starts("\x1f\x9d"), starts("LZIP"), starts("\x89LZO"), starts("\x5d\x00\x00"):
		return format{}, module.UsePython("an archive compressed with compress, lzip, lzop or lzma")
	default:
		// A zip file is read from its end, and may start with anything.
		if _, err := openZip(file); err == nil {
			return format{handler: "ZipArchive"}, nil
		}
	}
	return format{"TarArchive", func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil }}, nil
}

func openXZ(r io.Reader) (io.ReadCloser, error) {
	reader, err := xz.NewReader(r)
	return io.NopCloser(reader), err
}

func openZstd(r io.Reader) (io.ReadCloser, error) {
	decoder, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	return decoder.IOReadCloser(), nil
}

// each reads the archive from its start, and calls visit for every member.
func (f format) each(file *os.File, visit func(member) error) error {
	if f.isZip() {
		return eachInZip(file, visit)
	}
	stream, err := f.decompress(bufio.NewReaderSize(io.NewSectionReader(file, 0, 1<<62), 64<<10))
	if err != nil {
		return err
	}
	defer stream.Close()
	reader := tar.NewReader(stream)
	content := func() (io.ReadCloser, error) { return io.NopCloser(reader), nil }
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return verifyEnd(stream)
		} else if err != nil {
			return err
		}
		switch header.Typeflag {
		case tar.TypeXGlobalHeader, 'V': // a comment, or the label of a tape
			continue
		case tar.TypeCont, tar.TypeGNUSparse:
			header.Typeflag = tar.TypeReg
		}
		if err := visit(member{header, content}); err != nil {
			return err
		}
	}
}

// verifyEnd reads on to the compressed stream's checksum. Bytes after that are padding.
func verifyEnd(stream io.Reader) error {
	if _, err := io.Copy(io.Discard, stream); !errors.Is(err, gzip.ErrHeader) {
		return err
	}
	return nil
}

func openZip(file *os.File) (*zip.Reader, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return zip.NewReader(file, info.Size())
}

func eachInZip(file *os.File, visit func(member) error) error {
	reader, err := openZip(file)
	if err != nil {
		return err
	}
	for _, entry := range reader.File {
		header, err := zipHeader(entry)
		if err == nil {
			err = visit(member{header, entry.Open})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// zipHeader describes an entry as unzip would create it.
func zipHeader(entry *zip.File) (*tar.Header, error) {
	if encrypted := entry.Flags&1 != 0; encrypted || entry.Method != zip.Store && entry.Method != zip.Deflate {
		return nil, module.UsePython("a zip file that is encrypted or not deflated")
	}
	mode, at := entry.Mode(), entry.Modified
	header := &tar.Header{Name: entry.Name, Typeflag: tar.TypeReg, Mode: int64(mode.Perm()), Size: int64(entry.UncompressedSize64), ModTime: at}
	if at.Location() == time.UTC { // the entry has only the local time of DOS
		header.ModTime = time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), 0, time.Local)
	}
	const madeOnUnix = 3
	if entry.CreatorVersion>>8 != madeOnUnix {
		header.Name = strings.ReplaceAll(header.Name, `\`, "/")
	}
	if mode.IsDir() || strings.HasSuffix(header.Name, "/") {
		header.Typeflag = tar.TypeDir
	}
	if entry.CreatorVersion>>8 != madeOnUnix || header.Mode == 0 {
		if header.Mode = 0o666; header.Typeflag == tar.TypeDir {
			header.Mode = 0o777
		}
		header.Mode &^= int64(fileops.Umask())
	}
	if mode&fs.ModeSymlink == 0 {
		return header, nil
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	target, err := io.ReadAll(io.LimitReader(content, 4096))
	header.Typeflag, header.Linkname = tar.TypeSymlink, string(target)
	return header, err
}
