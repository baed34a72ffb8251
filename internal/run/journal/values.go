package journal

import (
	"math"
	"math/big"
	"slices"
	"sync"
	"time"

	"muster/internal/base/value"
	"muster/internal/py"
)

// Packed is a value or a Result as it is stored. It is unpacked anew for each reader, who may then change it.
type Packed []byte

// The tags of values. They are stored, so a new one goes at the end.
const (
	absentTag = iota
	noneTag
	omitTag
	falseTag
	trueTag
	intTag
	bigIntTag
	floatTag
	textTag
	secretTextTag
	decryptedTag
	vaultedTag
	listTag
	tupleTag
	dictTag
	timeTag
	timedeltaTag
)

// Pack keeps all of a value but where it was written.
func Pack(v value.Value) Packed {
	var e encoder
	e.value(v)
	return e.bytes
}

// Value returns nil if there is none.
func (p Packed) Value() value.Value {
	if len(p) == 0 {
		return nil
	}
	return (&decoder{bytes: p}).value()
}

// Dict is Value for a dict.
func (p Packed) Dict() *value.Dict {
	dict, _ := p.Value().(*value.Dict)
	return dict
}

var packers = sync.Pool{New: func() any { return new(encoder) }}

// Pack returns the result as an Item holds it.
func (r *Result) Pack() Packed {
	e := packers.Get().(*encoder)
	defer packers.Put(e)
	e.bytes = e.bytes[:0]
	e.flags(r.Changed, r.NoLog, r.Cacheable, r.DelegateFacts, r.InPython, r.OutOfRetries, r.OnController)
	e.number(int(r.Purpose))
	e.text(r.Delegate)
	e.texts(r.Notify)
	for _, dict := range [...]*value.Dict{r.Data, r.Layers, r.Verdicts, r.Args, r.LoopVars} {
		e.dict(dict)
	}
	return slices.Clone(e.bytes)
}

// Unpack returns the item's result.
func (i *Item) Unpack() (r Result) {
	d := &decoder{bytes: i.Result}
	d.flags(&r.Changed, &r.NoLog, &r.Cacheable, &r.DelegateFacts, &r.InPython, &r.OutOfRetries, &r.OnController)
	r.Purpose, r.Delegate, r.Notify = uint8(d.number()), d.text(), d.texts()
	for _, dict := range [...]**value.Dict{&r.Data, &r.Layers, &r.Verdicts, &r.Args, &r.LoopVars} {
		*dict = d.dict()
	}
	return r
}

func (e *encoder) value(v value.Value) {
	switch v := v.(type) {
	case nil:
		e.number(absentTag)
	case value.Str:
		e.str(v)
	case *value.Dict:
		e.dict(v)
	case *value.List:
		e.list(v)
	case value.NoneType:
		e.number(noneTag)
	case value.OmitType:
		e.number(omitTag)
	case value.Bool:
		if v {
			e.number(trueTag)
		} else {
			e.number(falseTag)
		}
	case value.Int:
		e.number(intTag)
		e.word(uint64(v))
	case value.BigInt:
		e.number(bigIntTag)
		e.text(v.Text(16))
	case value.Float:
		e.number(floatTag)
		e.word(math.Float64bits(float64(v)))
	case value.Vaulted:
		e.number(vaultedTag)
		e.text(v.Ciphertext)
	case value.Time:
		_, offset := v.T.Zone()
		e.number(timeTag)
		e.flags(v.DateOnly, v.Zoned)
		e.word(uint64(v.T.UnixMicro()))
		e.word(uint64(offset))
	case py.Timedelta:
		e.number(timedeltaTag)
		e.word(uint64(v))
	default:
		e.str(value.String(value.Text(v)))
	}
}

func (e *encoder) dict(dict *value.Dict) {
	if dict == nil {
		e.number(absentTag)
		return
	}
	e.number(dictTag)
	for key, v := range dict.All() {
		e.value(key)
		e.value(v)
	}
	e.number(absentTag)
}

func (e *encoder) list(list *value.List) {
	if list != nil && list.Tuple {
		e.number(tupleTag)
	} else {
		e.number(listTag)
	}
	for item := range list.All() {
		e.value(item)
	}
	e.number(absentTag)
}

func (e *encoder) str(s value.Str) {
	if e.plain {
		e.number(textTag)
		e.text(s.S)
		return
	}
	vaulted, decrypted := s.Vaulted()
	switch {
	case decrypted:
		e.number(decryptedTag)
		e.text(vaulted.Ciphertext)
	case s.Marks.Has(value.Secret):
		e.number(secretTextTag)
		spans := s.SecretSpans()
		e.number(len(spans))
		for _, span := range spans {
			e.number(span.Start)
			e.number(span.End)
			e.number(int(span.Marks))
		}
	default:
		e.number(textTag)
	}
	e.text(s.S)
	e.number(int(s.Marks))
}

func (d *decoder) dict() *value.Dict {
	dict, _ := d.value().(*value.Dict)
	return dict
}

func (d *decoder) value() value.Value {
	switch tag := d.number(); tag {
	case noneTag:
		return value.None
	case omitTag:
		return value.Omit
	case falseTag, trueTag:
		return value.Bool(tag == trueTag)
	case intTag:
		return value.Int(d.word())
	case bigIntTag:
		n, _ := new(big.Int).SetString(d.text(), 16)
		return value.Integer(n)
	case floatTag:
		return value.Float(math.Float64frombits(d.word()))
	case textTag, secretTextTag, decryptedTag:
		return d.str(tag)
	case vaultedTag:
		return value.Vaulted{Ciphertext: d.text()}
	case listTag, tupleTag:
		list := value.NewList()
		for item := d.value(); item != nil; item = d.value() {
			list.Append(item)
		}
		list.Tuple = tag == tupleTag
		return list
	case dictTag:
		dict := value.NewDict()
		for key := d.value(); key != nil; key = d.value() {
			dict.SetKey(key, d.value())
		}
		return dict
	case timeTag:
		var t value.Time
		d.flags(&t.DateOnly, &t.Zoned)
		t.T = time.UnixMicro(int64(d.word())).UTC()
		if offset := int(d.word()); offset != 0 {
			t.T = t.T.In(time.FixedZone("", offset))
		}
		return t
	case timedeltaTag:
		return py.Timedelta(d.word())
	}
	return nil
}

func (d *decoder) str(tag int) (s value.Str) {
	switch tag {
	case decryptedTag:
		vaulted := value.Vaulted{Ciphertext: d.text()}
		s = value.Decrypted(d.text(), vaulted)
	case secretTextTag:
		spans := make([]value.Span, d.count())
		for i := range spans {
			spans[i] = value.Span{Start: d.number(), End: d.number(), Marks: value.Marks(d.number())}
		}
		s = value.String(d.text()).SecretOnlyIn(spans)
	default:
		s = value.String(d.text())
	}
	s.Marks = value.Marks(d.number())
	return s
}
