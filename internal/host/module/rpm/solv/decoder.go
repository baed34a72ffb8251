package solv

import (
	"bytes"
	"encoding/binary"
)

// decoder reads the format's primitives. Once it has failed, it returns zeros.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) fail() { d.rest, d.failed = nil, true }

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.rest) {
		d.fail()
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) byte() int {
	if b := d.take(1); b != nil {
		return int(b[0])
	}
	return 0
}

func (d *decoder) uint32() int {
	if b := d.take(4); b != nil {
		return int(binary.BigEndian.Uint32(b) & 0x7fffffff)
	}
	return 0
}

// number reads seven bits from each byte, up to the first one whose top bit is clear.
func (d *decoder) number() (n int) {
	for {
		b := d.byte()
		if n = (n<<7 | b&0x7f) & 0x7fffffff; b&0x80 == 0 {
			return n
		}
	}
}

// element reads a number of a list, whose last byte gives up a bit to say that more follow.
func (d *decoder) element() (n int, more bool) {
	n = d.number()
	return n>>7<<6 | n&0x3f, n&0x40 != 0
}

func (d *decoder) list(visit func(int)) {
	for more := true; more; {
		var n int
		n, more = d.element()
		visit(n)
	}
}

func (d *decoder) text() []byte {
	text := d.take(bytes.IndexByte(d.rest, 0))
	d.take(1)
	return text
}
