package archive

import (
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
)

// format is a kind of archive.
type format struct {
	// handler is Ansible's name for it, which results report.
	handler string
	// program is what tar would decompress it with, if anything.
	program string
	// decompress is nil where only the program can.
	decompress func(io.Reader) (io.ReadCloser, error)
}

const zipHandler = "ZipArchive"

func (f format) isZip() bool { return f.handler == zipHandler }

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
		return format{"TgzArchive", "gzip", func(r io.Reader) (io.ReadCloser, error) { return gzip.NewReader(r) }}, nil
	case starts("\x1f\x9d"): // compress
		return format{"TgzArchive", "gzip", nil}, nil
	case starts("BZh"):
		return format{"TarArchive", "bzip2", func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(bzip2.NewReader(r)), nil }}, nil
	case starts("\xfd7zXZ\x00"):
		return format{"TarArchive", "xz", openXZ}, nil
	case starts("\x5d\x00\x00"): // lzma
		return format{"TarXzArchive", "xz", nil}, nil
	case starts("\x28\xb5\x2f\xfd"), head[0]&0xf0 == 0x50 && string(head[1:4]) == "\x2a\x4d\x18": // the second is a frame to skip
		return format{"TarArchive", "zstd", openZstd}, nil
	case starts("\x04\x22\x4d\x18"): // lz4
		return format{"TarZstdArchive", "zstd", nil}, nil
	case starts("LZIP"):
		return format{"TarArchive", "lzip", nil}, nil
	case starts("\x89LZO"):
		return format{"TarArchive", "lzop", nil}, nil
	default:
		// A zip file is read from its end, and may start with anything.
		if _, err := openZip(file); err == nil {
			return format{handler: zipHandler}, nil
		}
	}
	return format{"TarArchive", "", func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil }}, nil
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
