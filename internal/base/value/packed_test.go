package value

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"muster/internal/base/diag"
)

// changer makes values, and small changes to them, from a seed.
type changer struct{ *rand.Rand }

func (c changer) leaf() Value {
	text := strings.Repeat("ab", c.IntN(3)) + string(rune('a'+c.IntN(3))) + strings.Repeat("é", c.IntN(2)*200)
	leaves := []Value{
		None, Omit, Bool(true), Int(1), Int(-c.IntN(1 << 40)), Float(1), Float(0), Float(math.Copysign(0, -1)), Unknown{Task: text},
		String(""), String(text), String(text).Marked(Unsafe), Written(text, diag.Pos{Line: c.Int32N(3)}), Decrypted(text, Vaulted{}),
		String(text).Marked(Withheld).SecretOnlyIn([]Span{{0, 1, Withheld}}), NewList(), NewTuple(), NewDict(), &Dict{Pos: diag.Pos{Line: 1}},
	}
	return leaves[c.IntN(len(leaves))]
}

func (c changer) changed(v Value) Value {
	switch v := v.(type) {
	case Str:
		if cut := c.IntN(len(v.S) + 1); c.IntN(3) > 0 {
			return v.Part(v.S[:cut] + "x" + v.S[min(len(v.S), cut+c.IntN(2)):])
		}
	case *List:
		out, at := v.Copy(), c.IntN(v.Len()+1)
		switch {
		case at == v.Len() || c.IntN(3) == 0:
			out.items = slices.Insert(out.items, at, c.leaf())
		case c.IntN(4) == 0:
			out.items = slices.Delete(out.items, at, at+1)
		default:
			out.items[at] = c.changed(out.items[at])
		}
		return out
	case *Dict:
		key := []Value{Int(c.IntN(20)), Bool(true), String("k"), String("k").Marked(Unsafe)}[c.IntN(4)]
		out := v.Copy()
		old, _ := v.GetKey(key)
		if c.IntN(4) == 0 {
			out.DeleteKey(key)
		}
		return out.SetKey(key, c.changed(old))
	}
	return c.leaf()
}

// spelled has all that tells one value from another.
func spelled(v Value) (parts []any) {
	switch v := v.(type) {
	case *List:
		parts = []any{v.Pos, v.Tuple}
		for item := range v.All() {
			parts = append(parts, spelled(item))
		}
	case *Dict:
		parts = []any{v.Pos}
		for _, key := range v.Keys() {
			item, _ := v.GetKey(key)
			parts = append(parts, key, spelled(item))
		}
	default:
		parts = []any{v, Repr(v)}
	}
	return parts
}

func TestPackedListGivesEveryValueBackExactly(t *testing.T) {
	for seed := range uint64(7) {
		c := changer{rand.New(rand.NewPCG(seed, 0))}
		series := []Value{NewDict().Set("l", NewList()), NewDict(), NewList(), String("text")}
		var packer Packer
		var want []Value
		for range 10 + 10*seed {
			i := c.IntN(len(series))
			series[i] = c.changed(series[i])
			for range 1 + c.IntN(4)/2 {
				want = append(want, series[i])
				packer.Add(series[i])
			}
		}
		list, order := packer.List(), c.Perm(len(want))
		same := func(how string, got, want Value) {
			if !reflect.DeepEqual(spelled(got), spelled(want)) {
				t.Errorf("seed %d, %s: got %s, want %s", seed, how, Repr(got), Repr(want))
			}
		}
		var readers sync.WaitGroup
		for range 2 {
			readers.Go(func() {
				for _, i := range order {
					same("by index", list.At(i), want[i])
				}
				same("whole", NewList(list.Items()...), NewList(want...))
			})
		}
		readers.Wait()
		same("a slice", list.Slice(3, len(want)-1), NewList(want[3:len(want)-1]...))
		done := 0
		mapped, _ := list.Map(func(item Value) (Value, bool) {
			if done++; done == 8 {
				return None, true
			}
			return item, false
		})
		list.Append(None)
		same("with one more", list, NewList(append(want, None)...))
		want[7] = None
		same("mapped", mapped, NewList(want...))
	}
}

func BenchmarkPackResults(b *testing.B) {
	var packer Packer
	for i := 0; b.Loop(); i++ {
		packer.Add(NewDict().Set("changed", Bool(false)).Set("skipped", Bool(true)).Set("item", String("web"+Repr(Int(i)))))
	}
}
