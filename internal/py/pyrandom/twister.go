package pyrandom

import "math/big"

const stateSize, middleWord = 624, 397

// twister is the MT19937 generator of Matsumoto and Nishimura.
type twister struct {
	state [stateSize]uint32
	next  int
}

// newTwister seeds the generator with the 32-bit words of seed, lowest first.
func newTwister(seed *big.Int) *twister {
	key := make([]uint32, max((seed.BitLen()+31)/32, 1))
	for bit := range seed.BitLen() {
		key[bit/32] |= uint32(seed.Bit(bit)) << (bit % 32)
	}
	t := &twister{}
	s := &t.state
	s[0] = 19650218
	for i := 1; i < stateSize; i++ {
		s[i] = 1812433253*(s[i-1]^s[i-1]>>30) + uint32(i)
	}
	i := 1
	mix := func(factor, addend uint32) {
		s[i] = (s[i] ^ (s[i-1]^s[i-1]>>30)*factor) + addend
		if i++; i == stateSize {
			s[0], i = s[stateSize-1], 1
		}
	}
	for k := range max(stateSize, len(key)) {
		mix(1664525, key[k%len(key)]+uint32(k%len(key)))
	}
	for range stateSize - 1 {
		mix(1566083941, -uint32(i))
	}
	s[0] = 1 << 31
	return t
}

func (t *twister) word() uint32 {
	s, i := &t.state, t.next
	t.next = (i + 1) % stateSize
	y := s[i]&(1<<31) | s[t.next]&(1<<31-1)
	s[i] = s[(i+middleWord)%stateSize] ^ y>>1 ^ (y&1)*0x9908b0df
	y = s[i] ^ s[i]>>11
	y ^= y << 7 & 0x9d2c5680
	y ^= y << 15 & 0xefc60000
	return y ^ y>>18
}
