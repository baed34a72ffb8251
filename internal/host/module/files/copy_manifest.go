package files

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"muster/internal/host/module/fileops"
)

// The copy action and module agree on these streams. The manifest says what the controller has. If the host lacks
// any of it, it opens the content, which is the wanted files end to end. For a tree it first writes one byte
// for each item to CopyWanted: 1 for a file to send, else 0.
const (
	CopyManifest = "manifest"
	CopyContent  = "content"
	CopyWanted   = "wanted"
)

// Manifest describes a source on the controller. It travels as JSON.
type Manifest struct {
	// Items has one file unless Tree is set. A directory comes before what it holds.
	Items []Item
	Tree  bool `json:",omitempty"`
	// Literal is set for the `content` option, which has no name to take into a directory.
	Literal bool `json:",omitempty"`
	// DiffLimit is the size of the largest file that --diff shows; 0 is no limit.
	DiffLimit int64 `json:",omitempty"`
}

// Item is a file, a directory or a link.
type Item struct {
	// Path is relative to the destination. It and Link are bytes, since a name need not be UTF-8.
	Path []byte
	Dir  bool   `json:",omitempty"`
	Link []byte `json:",omitempty"`
	Mode uint32 `json:",omitempty"`
	Size int64  `json:",omitempty"`
	// SHA1 decides whether the host has the content. CRC, which costs far less, checks that what arrives is that content.
	SHA1 string `json:",omitempty"`
	CRC  uint32 `json:",omitempty"`
}

// IsFile reports whether the item has content.
func (i *Item) IsFile() bool { return !i.Dir && i.Link == nil }

var errTransfer = errors.New("Copied file does not match the expected checksum. Transfer failed.")

// feed reads the content of items from the controller. It asks for nothing until the first is read.
type feed struct {
	o      *fileops.Ops
	input  io.Closer
	reader *bufio.Reader
}

func (f *feed) next(ctx context.Context, item *Item) (io.Reader, error) {
	if f.input == nil {
		input, err := f.o.Open(ctx, CopyContent)
		if err != nil {
			return nil, err
		}
		f.input, f.reader = input, bufio.NewReader(input)
	}
	return &verified{reader: f.reader, item: item, left: item.Size}, nil
}

func (f *feed) close() {
	if f.input != nil {
		f.input.Close()
	}
}

// verified reads one item, and fails at its end if it is not what the manifest promised.
type verified struct {
	reader io.Reader
	item   *Item
	left   int64
	crc    uint32
}

func (v *verified) Read(p []byte) (int, error) {
	if v.left == 0 {
		if v.crc != v.item.CRC {
			return 0, errTransfer
		}
		return 0, io.EOF
	}
	n, err := v.reader.Read(p[:min(int64(len(p)), v.left)])
	v.left -= int64(n)
	v.crc = crc32.Update(v.crc, crc32.IEEETable, p[:n])
	if err == nil || v.left == 0 {
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		return n, errTransfer
	}
	return n, fmt.Errorf("receiving %s: %w", v.item.Path, err)
}
