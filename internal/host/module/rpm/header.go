package rpm

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"strconv"
)

const (
	leadSize      = 96
	headerMagic   = 0x8eade801
	maxHeaderSize = 256 << 20 // rpm's own limit

	tagName, tagVersion, tagRelease, tagEpoch, tagArch = 1000, 1001, 1002, 1003, 1022
)

type headerEntry struct{ Tag, Type, Offset, Count uint32 }

// ReadHeader says which package a file holds. It leaves out the capabilities.
func ReadHeader(file io.Reader) (p Package, err error) {
	if _, err := io.CopyN(io.Discard, file, leadSize); err != nil {
		return p, err
	}
	// The signatures come first, in a header of their own that is padded to eight bytes.
	_, signatures, err := readSection(file)
	if err == nil {
		_, err = io.CopyN(io.Discard, file, int64(-len(signatures)&7))
	}
	if err != nil {
		return p, err
	}
	entries, data, err := readSection(file)
	texts := map[uint32]*string{tagName: &p.Name, tagVersion: &p.Version, tagRelease: &p.Release, tagArch: &p.Arch}
	for _, e := range entries {
		content := data[min(uint64(e.Offset), uint64(len(data))):]
		if text := texts[e.Tag]; text != nil {
			before, _, _ := bytes.Cut(content, []byte{0})
			*text = string(before)
		} else if e.Tag == tagEpoch && len(content) >= 4 {
			p.Epoch = strconv.FormatUint(uint64(binary.BigEndian.Uint32(content)), 10)
		}
	}
	if err == nil && p.Name == "" {
		err = errors.New("its header has no name")
	}
	return p, err
}

func readSection(file io.Reader) ([]headerEntry, []byte, error) {
	var intro struct{ Magic, Reserved, Entries, Size uint32 }
	if err := binary.Read(file, binary.BigEndian, &intro); err != nil {
		return nil, nil, err
	}
	if intro.Magic != headerMagic || intro.Entries > 1<<16 || intro.Size > maxHeaderSize {
		return nil, nil, errors.New("it has no valid header")
	}
	entries := make([]headerEntry, intro.Entries)
	if err := binary.Read(file, binary.BigEndian, entries); err != nil {
		return nil, nil, err
	}
	var data bytes.Buffer
	_, err := io.CopyN(&data, file, int64(intro.Size))
	return entries, data.Bytes(), err
}
