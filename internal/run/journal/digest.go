package journal

import (
	"hash/crc32"
	"sync"

	"muster/internal/base/value"
)

// Digest tells a change by accident or by editing. It is stored only encrypted, so it has no need to withstand an attack.
type Digest uint64

// Summer makes a Digest of values, whatever their marks.
type Summer struct{ e encoder }

var summers = sync.Pool{New: func() any { return &Summer{encoder{plain: true}} }}

// NewSummer returns a Summer that serves until its Sum is taken.
func NewSummer() *Summer { return summers.Get().(*Summer) }

// Values adds values, any of which may be nil.
func (s *Summer) Values(all ...value.Value) *Summer {
	s.e.number(len(all))
	for _, v := range all {
		s.e.value(v)
	}
	return s
}

// Texts adds texts.
func (s *Summer) Texts(all ...string) *Summer {
	s.e.texts(all)
	return s
}

// Sum is never zero. Processors compute both of its halves in hardware.
func (s *Summer) Sum() Digest {
	sum := Digest(crc32.Checksum(s.e.bytes, crc32.MakeTable(crc32.Castagnoli)))<<32 | Digest(crc32.ChecksumIEEE(s.e.bytes))
	s.e.bytes = s.e.bytes[:0]
	summers.Put(s)
	return max(sum, 1)
}
