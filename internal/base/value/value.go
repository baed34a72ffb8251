// Package value is the data that playbooks work with: ordered, Python-like, and aware of where it came from.
//
// A raw value is what a file holds: its strings may be templates, and it may hold Vaulted and Scoped values.
// A view (see View) reads a raw container lazily during one evaluation. A finished value holds only plain data.
// Raw and finished values are shared between goroutines and never changed; copy one before changing it.
package value

import (
	"math/big"
	"time"

	"muster/internal/base/diag"
)

// Value is any piece of data. A nil Value is never valid: Python's None is None.
type Value interface {
	// TypeName is the Python name of the value's type.
	TypeName() string
}

// NoneType is the type of None.
type NoneType struct{}

// OmitType is the type of Omit.
type OmitType struct{}

var (
	// None is Python's None and YAML's null.
	None Value = NoneType{}
	// Omit is the `omit` variable: the argument or item that holds it is left out.
	Omit Value = OmitType{}
)

// Bool is a boolean.
type Bool bool

// Int is an integer that fits 64 bits.
type Int int64

// BigInt is an integer that does not fit an Int. Make one with Integer.
type BigInt struct{ *big.Int }

// Float is a floating-point number.
type Float float64

// Time is a Python datetime or date.
type Time struct {
	T time.Time
	// DateOnly makes it a date.
	DateOnly bool
	// Zoned is false for a naive datetime, whose T is in UTC.
	Zoned bool
}

// Vaulted is an inline vault value. It is decrypted when it is read, so an unused one needs no password.
type Vaulted struct {
	Ciphertext string
	Pos        diag.Pos
}

// Unknown stands for a result that only a real run can give. Any operation on it gives it back.
type Unknown struct {
	// Task and Pos name the task whose result is awaited.
	Task string
	Pos  diag.Pos
	// Part, if set, is a list or a mapping with items or keys that the value is sure to have, in some place and among others.
	// A merge may yet give such a key another value. It is of this very value, so what is computed from that must drop it.
	Part Value
}

// Undefined stands where a value is missing or could not be computed. It is an error only once it is used.
type Undefined struct {
	// Err is the error to report on use.
	Err error
	// Broken marks a failure other than absence, which `default` and `is defined` do not forgive.
	Broken bool
}

// Scope is a set of variables with raw values.
type Scope interface {
	// Lookup returns a variable, and marks that describe the variable as a whole.
	Lookup(name string) (Value, Marks, bool)
	Names() []string
}

// Scoped is a mapping of variables whose templates are rendered in their own scope, as hostvars[name] is.
type Scoped struct{ Scope Scope }

// Integer returns n as an Int when it fits, else as a BigInt.
func Integer(n *big.Int) Value {
	if n.IsInt64() {
		return Int(n.Int64())
	}
	return BigInt{n}
}

// IsNone reports whether v is None or absent.
func IsNone(v Value) bool {
	_, none := v.(NoneType)
	return none || v == nil
}

// IsOmit reports whether v is Omit.
func IsOmit(v Value) bool {
	_, omit := v.(OmitType)
	return omit
}

// PosOf returns where v was written, when that is known.
func PosOf(v Value) diag.Pos {
	switch v := v.(type) {
	case Str:
		return v.Pos()
	case *List:
		return v.Pos
	case *Dict:
		return v.Pos
	case Vaulted:
		return v.Pos
	}
	return diag.Pos{}
}

func (NoneType) TypeName() string   { return "NoneType" }
func (OmitType) TypeName() string   { return "_OmitType" }
func (Bool) TypeName() string       { return "bool" }
func (Int) TypeName() string        { return "int" }
func (BigInt) TypeName() string     { return "int" }
func (Float) TypeName() string      { return "float" }
func (Vaulted) TypeName() string    { return "EncryptedString" }
func (Unknown) TypeName() string    { return "unknown" }
func (*Undefined) TypeName() string { return "AnsibleUndefined" }
func (Scoped) TypeName() string     { return "dict" }

func (t Time) TypeName() string {
	if t.DateOnly {
		return "date"
	}
	return "datetime"
}
