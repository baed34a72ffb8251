package rpm

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"
)

func section(data string, entries ...headerEntry) []byte {
	text, _ := binary.Append(nil, binary.BigEndian, []uint32{headerMagic, 0, uint32(len(entries)), uint32(len(data))})
	text, _ = binary.Append(text, binary.BigEndian, entries)
	return append(text, data...)
}

func TestOnlyAWholeHeaderIsRead(t *testing.T) {
	file := slices.Concat(make([]byte, leadSize), section("abc"), make([]byte, 5), section("\x00\x00\x00\x02ink\x001.0\x003\x00noarch\x00",
		headerEntry{Tag: tagEpoch}, headerEntry{Tag: tagName, Offset: 4}, headerEntry{Tag: tagVersion, Offset: 8},
		headerEntry{Tag: tagRelease, Offset: 12}, headerEntry{Tag: tagArch, Offset: 14}, headerEntry{Tag: 1, Offset: 1 << 31}))
	if p, err := ReadHeader(bytes.NewReader(file)); err != nil || p.String() != "ink-2:1.0-3.noarch" {
		t.Errorf("got %s, %v", p, err)
	}
	for size := range file {
		if p, err := ReadHeader(bytes.NewReader(file[:size])); err == nil {
			t.Errorf("%d bytes gave %s", size, p)
		}
	}
}
