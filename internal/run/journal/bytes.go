package journal

import "encoding/binary"

// encoder appends the parts of records. With plain it leaves out the marks of strings.
type encoder struct {
	bytes []byte
	plain bool
}

func (e *encoder) number(n int)  { e.bytes = binary.AppendUvarint(e.bytes, uint64(n)) }
func (e *encoder) word(n uint64) { e.bytes = binary.LittleEndian.AppendUint64(e.bytes, n) }

func (e *encoder) text(s string) {
	e.number(len(s))
	e.bytes = append(e.bytes, s...)
}

func (e *encoder) packed(p Packed) {
	e.number(len(p))
	e.bytes = append(e.bytes, p...)
}

func (e *encoder) texts(all []string) {
	e.number(len(all))
	for _, s := range all {
		e.text(s)
	}
}

func (e *encoder) flags(all ...bool) {
	bits := 0
	for i, set := range all {
		if set {
			bits |= 1 << i
		}
	}
	e.number(bits)
}

// decoder reads what an encoder wrote. Past the end it gives zeros, and sets short.
type decoder struct {
	bytes []byte
	short bool
}

func (d *decoder) take(n int) []byte {
	if n < 0 || n > len(d.bytes) {
		d.bytes, d.short = nil, true
		return nil
	}
	taken := d.bytes[:n:n]
	d.bytes = d.bytes[n:]
	return taken
}

func (d *decoder) number() int {
	n, size := binary.Uvarint(d.bytes)
	if size <= 0 {
		size = -1
	}
	d.take(size)
	return int(n)
}

// count is the length of a list, of which each item takes a byte at least.
func (d *decoder) count() int {
	n := d.number()
	if n < 0 || n > len(d.bytes) {
		d.take(-1)
		return 0
	}
	return n
}

func (d *decoder) word() uint64 {
	if bytes := d.take(8); bytes != nil {
		return binary.LittleEndian.Uint64(bytes)
	}
	return 0
}

func (d *decoder) packed() Packed { return d.take(d.number()) }
func (d *decoder) text() string   { return string(d.packed()) }

func (d *decoder) texts() (all []string) {
	for range d.count() {
		all = append(all, d.text())
	}
	return all
}

func (d *decoder) flags(all ...*bool) {
	bits := d.number()
	for i, flag := range all {
		*flag = bits&(1<<i) != 0
	}
}
