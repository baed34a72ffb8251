package secrets

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
)

// markers are the texts that are planted, by the source of each.
type markers struct {
	random *rand.Rand
	cores  map[string]string
}

// word returns a source's marker in letters and digits, which no quoting changes.
func (m *markers) word(source string) string {
	if m.cores[source] == "" {
		const letters = "bcdfghjkmnpqrstvwxzBCDFGHJKMNPQRSTVWXZ23456789"
		core := []byte("Z7")
		for range 12 {
			core = append(core, letters[m.random.IntN(len(letters))])
		}
		m.cores[source] = string(core)
	}
	return m.cores[source]
}

// awkward returns it beside characters that JSON, YAML, shells and URLs each quote in their own way.
func (m *markers) awkward(source string) string {
	return m.word(source) + pick(m.random, []string{"", "", "'x", `"x`, " & x", `\x`, "é", "/+="})
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

// foundIn returns, by source, the surroundings of each marker that text has: in any case, backwards, or in base64.
func (m *markers) foundIn(text string) map[string]string {
	found := map[string]string{}
	for range 3 {
		lower := strings.Map(func(r rune) rune {
			if r >= 'A' && r <= 'Z' {
				return r + 'a' - 'A'
			}
			return r
		}, strings.ToValidUTF8(text, "?"))
		for source, core := range m.cores {
			backwards := []byte(strings.ToLower(core))
			slices.Reverse(backwards)
			if i := max(strings.Index(lower, strings.ToLower(core)), strings.Index(lower, string(backwards))); i >= 0 && found[source] == "" {
				found[source] = lower[max(0, i-250):min(len(lower), i+60)]
			}
		}
		text = decoded(text)
	}
	return found
}

// decoded returns what the runs of base64 in text stand for, wherever in a run the encoding starts.
func decoded(text string) string {
	var out strings.Builder
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool {
		return (r|0x20 < 'a' || r|0x20 > 'z') && (r < '0' || r > '9') && r != '+' && r != '/'
	}) {
		for skip := 0; skip < 4 && len(run)-skip >= 18; skip++ {
			data, _ := base64.RawStdEncoding.DecodeString(run[skip:]) // what comes before a fault is enough
			out.WriteString(string(data) + "\n")
		}
	}
	return out.String()
}
