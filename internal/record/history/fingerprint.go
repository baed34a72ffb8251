package history

import (
	"crypto/rand"
	"slices"
	"strings"

	"muster/internal/base/keyfile"
	"muster/internal/project/datafile"
)

// fingerprintKey reads the key, and makes it if there is none. It lies beside the database and never in it,
// so that a copy of the database does not let anyone guess at a short secret in a file.
func (s *Store) fingerprintKey() (keyfile.Key, error) {
	fresh := make(keyfile.Key, 32)
	_, _ = rand.Read(fresh) // documented never to fail
	return keyfile.Load(s.home, "history.key", fresh)
}

// fingerprint starts with a name for the key, so that a new key is not taken for a change to every file.
func fingerprint(k keyfile.Key, kind, content string) string {
	return k.Sum("key")[:8] + ":" + k.Sum(kind+" "+content)
}

// sameKey reports whether two fingerprints can be compared.
func sameKey(a, b string) bool {
	key, _, made := strings.Cut(a, ":")
	return made && strings.HasPrefix(b, key+":")
}

// roughMark ends the fingerprint of inputs whose bytes were not all read.
const roughMark = "~"

// inputFingerprint covers all the inputs that went by one name, in any order. It has the form KEY-sent:SHAPE:SUM,
// so it is never compared with that of a file that was loaded.
func inputFingerprint(k keyfile.Key, inputs []datafile.Input) string {
	var shapes, sums []string
	mark := ""
	for _, input := range inputs {
		if shapes, sums = append(shapes, input.Shape), append(sums, input.Shape+" "+input.Sum); input.Rough {
			mark = roughMark
		}
	}
	sumOf := func(kind string, parts []string) string {
		slices.Sort(parts)
		return k.Sum(kind + " " + strings.Join(slices.Compact(parts), "\n"))
	}
	return k.Sum("key")[:8] + "-sent:" + sumOf("shape", shapes) + ":" + sumOf("sum", sums) + mark
}

// isInput reports whether a fingerprint is that of inputs.
func isInput(fingerprint string) bool { return strings.Contains(fingerprint, "-sent:") }

// differ compares two fingerprints that have the same key. A file that was not read may have been written anew with the same bytes.
func differ(a, b string) (differs, known bool) {
	shape := func(fingerprint string) string { return fingerprint[:strings.LastIndexByte(fingerprint, ':')] }
	if a != b && shape(a) == shape(b) && (strings.HasSuffix(a, roughMark) || strings.HasSuffix(b, roughMark)) {
		return false, false
	}
	return a != b, true
}
