package wire

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"time"

	"muster/internal/base/value"
)

const (
	// MaxDepth is how deeply the values of a message may nest.
	MaxDepth = 256
	// MaxItems is how many list items and mapping entries a message may hold. A decoded value is far
	// larger than its encoding, so the size limit alone would not bound memory.
	MaxItems = 4 << 20
	// maxIntegerBytes keeps printing a number cheap.
	maxIntegerBytes = 16 << 10

	// addedKeys is room for what the receiver adds to a result, such as `failed`.
	addedKeys = 2

	// travellingMarks leave out Trusted, so that no text from the other side is ever a template.
	travellingMarks = value.Spreading
)

const (
	tagNone byte = iota
	tagFalse
	tagTrue
	tagInt
	tagBigInt
	tagFloat
	tagString
	tagTime
	tagList
	tagTuple
	tagDict
)

// encoder builds a frame. It refuses whatever a decoder would, and keeps the first error.
type encoder struct {
	out   frame
	items int
	err   error
	// borrows has long texts noted in borrowed, and not copied to out.
	borrows  bool
	borrowed []borrowed
}

func newEncoder() *encoder { return &encoder{out: make(frame, headerSize, 1024)} }

func (e *encoder) seal(k kind, at address) (frame, error) {
	size := len(e.out.payload())
	for _, b := range e.borrowed {
		size += len(b.text)
	}
	if size > MaxMessage {
		e.fail("it is larger than %d MiB", MaxMessage>>20)
	}
	e.out.seal(k, at).setSize(size)
	return e.out, e.err
}

func (e *encoder) fail(format string, args ...any) {
	if e.err == nil {
		e.err = fmt.Errorf(format, args...)
	}
}

func (e *encoder) byte(b byte) { e.out = append(e.out, b) }
func (e *encoder) int(n int64) { e.out = binary.AppendVarint(e.out, n) }

func (e *encoder) string(s string) {
	e.int(int64(len(s)))
	if e.borrows && len(s) > chunkSize {
		e.borrowed = append(e.borrowed, borrowed{len(e.out), s})
		return
	}
	e.out = append(e.out, s...)
}

func (e *encoder) flags(flags ...bool) {
	var bits byte
	for i, set := range flags {
		if set {
			bits |= 1 << i
		}
	}
	e.byte(bits)
}

func (e *encoder) count(n int) {
	if e.items += n; e.items > MaxItems {
		e.fail("it holds more than %d items", MaxItems)
	}
	e.int(int64(n))
}

func (e *encoder) value(v value.Value, depth int) {
	if depth > MaxDepth {
		e.fail("it nests more than %d levels deep", MaxDepth)
	}
	if e.err != nil {
		return
	}
	switch v := v.(type) {
	case *value.List:
		e.byte(choose(v != nil && v.Tuple, tagTuple, tagList))
		e.count(v.Len())
		for _, item := range v.Items() {
			e.value(item, depth+1)
		}
	case *value.Dict:
		e.byte(tagDict)
		e.count(v.Len())
		for key, item := range v.All() {
			e.value(key, depth+1)
			e.value(item, depth+1)
		}
	default:
		e.scalar(v)
	}
}

func (e *encoder) scalar(v value.Value) {
	switch v := v.(type) {
	case value.Str:
		e.out = append(e.out, tagString)
		e.int(int64(v.Marks))
		e.string(v.S)
	case value.NoneType, nil:
		e.byte(tagNone)
	case value.Bool:
		e.byte(choose(bool(v), tagTrue, tagFalse))
	case value.Int:
		e.byte(tagInt)
		e.int(int64(v))
	case value.BigInt:
		if v.BitLen() > 8*maxIntegerBytes {
			e.fail("it holds an integer of %d bits", v.BitLen())
		}
		e.byte(tagBigInt)
		e.flags(v.Sign() < 0)
		e.string(string(v.Bytes()))
	case value.Float:
		e.byte(tagFloat)
		e.int(int64(math.Float64bits(float64(v))))
	case value.Time:
		_, offset := v.T.Zone()
		e.byte(tagTime)
		e.flags(v.DateOnly, v.Zoned)
		e.int(v.T.Unix())
		e.int(int64(v.T.Nanosecond()))
		e.int(int64(offset))
	default:
		e.fail("it holds a value of type %s", v.TypeName())
	}
}

func choose(condition bool, yes, no byte) byte {
	if condition {
		return yes
	}
	return no
}

// decoder reads a payload. After the first error it gives zero values, so callers check once, in finish.
type decoder struct {
	// rest is a string so that decoded strings can be slices of it.
	rest string
	// marks are added to every string.
	marks value.Marks
	items int
	err   error
}

func (d *decoder) finish() error {
	if d.rest != "" {
		d.fail("bytes after the end of a message")
	}
	return d.err
}

func (d *decoder) fail(problem string) {
	if d.err == nil {
		d.rest, d.err = "", violation("%s", problem)
	}
}

func (d *decoder) take(n int64) string {
	if n < 0 || n > int64(len(d.rest)) {
		d.fail("a message ends early")
		return ""
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) byte() byte {
	if taken := d.take(1); taken != "" {
		return taken[0]
	}
	return 0
}

func (d *decoder) int() int64 {
	n, size := binary.Varint([]byte(d.rest[:min(len(d.rest), binary.MaxVarintLen64)]))
	if size <= 0 {
		d.fail("a malformed number")
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) string() string { return d.take(d.int()) }

func (d *decoder) flags(flags ...*bool) {
	bits := d.byte()
	for i, flag := range flags {
		*flag = bits&(1<<i) != 0
	}
}

func (d *decoder) count() int {
	n := d.int()
	if n < 0 || n > int64(min(len(d.rest), MaxItems-d.items)) {
		d.fail("too many items")
		return 0
	}
	d.items += int(n)
	return int(n)
}

func (d *decoder) value(depth int) value.Value {
	if depth > MaxDepth {
		d.fail("values nest too deeply")
	}
	switch tag := d.byte(); tag {
	case tagList, tagTuple:
		items := make([]value.Value, d.count())
		for i := range items {
			items[i] = d.value(depth + 1)
		}
		list := value.NewList(items...)
		list.Tuple = tag == tagTuple
		return list
	case tagDict:
		size := d.count()
		room := min(size, 256)
		if depth == 0 {
			room += addedKeys
		}
		dict := value.NewDictSize(room)
		for range size {
			dict.SetKey(d.key(depth+1), d.value(depth+1))
		}
		return dict
	default:
		return d.scalar(tag)
	}
}

func (d *decoder) key(depth int) value.Value {
	key := d.value(depth)
	if _, isDict := key.(*value.Dict); isDict {
		d.fail("a mapping is used as a key")
		return value.None
	}
	return key
}

func (d *decoder) dict() *value.Dict {
	dict, ok := d.value(0).(*value.Dict)
	if !ok {
		d.fail("a mapping is missing")
	}
	return dict
}

func (d *decoder) scalar(tag byte) value.Value {
	switch tag {
	case tagString:
		marks := value.Marks(d.int()) & travellingMarks
		return value.String(d.string()).Marked(marks | d.marks)
	case tagNone:
	case tagFalse, tagTrue:
		return value.Bool(tag == tagTrue)
	case tagInt:
		return value.Int(d.int())
	case tagBigInt:
		return d.bigInt()
	case tagFloat:
		return value.Float(math.Float64frombits(uint64(d.int())))
	case tagTime:
		var t value.Time
		d.flags(&t.DateOnly, &t.Zoned)
		t.T = time.Unix(d.int(), d.int()).UTC()
		if offset := d.int(); offset != 0 {
			t.T = t.T.In(time.FixedZone("", int(offset)))
		}
		return t
	default:
		d.fail("a value of no known type")
	}
	return value.None
}

func (d *decoder) bigInt() value.Value {
	var negative bool
	d.flags(&negative)
	magnitude := d.string()
	if len(magnitude) > maxIntegerBytes {
		d.fail("an integer is too large")
		return value.None
	}
	n := new(big.Int).SetBytes([]byte(magnitude))
	if negative {
		n.Neg(n)
	}
	return value.Integer(n)
}
