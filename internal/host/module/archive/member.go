package archive

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/klauspost/compress/gzip"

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

// each reads the archive from its start, and calls visit for every member.
func (f format) each(file *os.File, zone *time.Location, visit func(member) error) error {
	if f.isZip() {
		return eachInZip(file, zone, visit)
	}
	stream, err := f.decompress(bufio.NewReaderSize(io.NewSectionReader(file, 0, 1<<62), 64<<10))
	if err != nil {
		return unreadable{err}
	}
	defer stream.Close()
	reader := tar.NewReader(stream)
	content := func() (io.ReadCloser, error) { return io.NopCloser(reader), nil }
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return verifyEnd(stream)
		} else if err != nil {
			return unreadable{err}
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
	if _, err := io.Copy(io.Discard, stream); err != nil && !errors.Is(err, gzip.ErrHeader) {
		return unreadable{err}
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

func eachInZip(file *os.File, zone *time.Location, visit func(member) error) error {
	reader, err := openZip(file)
	if err != nil {
		return err
	}
	for _, entry := range reader.File {
		header, err := zipHeader(entry, zone)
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
func zipHeader(entry *zip.File, zone *time.Location) (*tar.Header, error) {
	if encrypted := entry.Flags&1 != 0; encrypted || entry.Method != zip.Store && entry.Method != zip.Deflate {
		return nil, module.UsePython("a zip file that is encrypted or not deflated")
	}
	mode, at := entry.Mode(), entry.Modified
	header := &tar.Header{Name: entry.Name, Typeflag: tar.TypeReg, Mode: int64(mode.Perm()), Size: int64(entry.UncompressedSize64), ModTime: at}
	if at.Location() == time.UTC { // the entry has only the local time of DOS
		header.ModTime = time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), at.Second(), 0, zone)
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
		return nil, unreadable{err}
	}
	defer content.Close()
	target, err := io.ReadAll(io.LimitReader(content, 4096))
	if err != nil {
		return nil, unreadable{err}
	}
	header.Typeflag, header.Linkname = tar.TypeSymlink, string(target)
	return header, nil
}

// verify reads a member of a zip file, whose faults show only then.
func verify(m member) error {
	content, err := m.content()
	if err == nil {
		defer content.Close()
		_, err = io.Copy(io.Discard, content)
	}
	if err != nil {
		return unreadable{fmt.Errorf("%s: %w", m.Name, err)}
	}
	return nil
}
