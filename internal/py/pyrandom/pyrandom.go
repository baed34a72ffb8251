// Package pyrandom makes the choices of Python's random module, so that a seed picks what it picks in Ansible.
package pyrandom

import (
	"crypto/rand"
	"crypto/sha512"
	"encoding/binary"
	"fmt"
	"math"
	"math/big"

	"muster/internal/base/value"
)

// Random is a source of choices for one goroutine.
type Random struct{ word func() uint32 }

// New returns random.Random(seed), or System for None.
func New(seed value.Value) (Random, error) {
	number := new(big.Int)
	switch seed := seed.(type) {
	case nil, value.NoneType:
		return System(), nil
	case value.Str:
		digest := sha512.Sum512([]byte(seed.S))
		number.SetBytes(append([]byte(seed.S), digest[:]...))
	case value.Bool:
		if seed {
			number.SetInt64(1)
		}
	case value.Int:
		number.SetInt64(int64(seed))
	case value.BigInt:
		number.Set(seed.Int)
	case value.Float:
		number.SetUint64(floatHash(float64(seed)))
	default:
		return Random{}, fmt.Errorf("a seed must be a number or a string, not a %s", seed.TypeName())
	}
	return Random{newTwister(number.Abs(number)).word}, nil
}

// System returns a source that is fit for passwords.
func System() Random { return Random{systemWord} }

func systemWord() uint32 {
	var word [4]byte
	_, _ = rand.Read(word[:]) // documented never to fail
	return binary.BigEndian.Uint32(word[:])
}

// floatHash is Python's hash(f), the value modulo 2**61-1, as an unsigned word.
func floatHash(f float64) uint64 {
	const bits, mantissaBits = 61, 53
	fraction, exponent := math.Frexp(math.Abs(f))
	hash, shift := uint64(math.Ldexp(fraction, mantissaBits)), ((exponent-mantissaBits)%bits+bits)%bits
	if hash = hash<<shift&(1<<bits-1) | hash>>(bits-shift); f < 0 {
		return -max(hash, 2)
	}
	return hash
}

// BelowBig returns a number from 0 up to limit, which must be positive.
func (r Random) BelowBig(limit *big.Int) *big.Int {
	for size := limit.BitLen(); ; {
		n := new(big.Int)
		for done := 0; done < size; done += 32 {
			word := new(big.Int).SetUint64(uint64(r.word() >> max(done+32-size, 0)))
			n.Or(n, word.Lsh(word, uint(done)))
		}
		if n.Cmp(limit) < 0 {
			return n
		}
	}
}

// Below is BelowBig for an index.
func (r Random) Below(limit int) int { return int(r.BelowBig(big.NewInt(int64(limit))).Int64()) }

// Shuffle reorders items in place.
func (r Random) Shuffle(items []value.Value) {
	for i := len(items) - 1; i > 0; i-- {
		j := r.Below(i + 1)
		items[i], items[j] = items[j], items[i]
	}
}

// Text returns length characters, each chosen from the alphabet, which must not be empty.
func (r Random) Text(alphabet string, length int) string {
	letters, text := []rune(alphabet), make([]rune, length)
	for i := range text {
		text[i] = letters[r.Below(len(letters))]
	}
	return string(text)
}
