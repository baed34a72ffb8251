package rpmkey

import (
	"os"
	"slices"
	"testing"
)

// The key of RFC 9580's sample certificate. The rpm of most hosts takes no such key, so no parity case has one.
func TestVersion6Key(t *testing.T) {
	got := keysIn(armorStart + "\n\nxioGY4d/4xsAAAAg+U2nu0jWCmHlZ3BqZYfQMxmZu52JGggkLq2EVD34laM=\n" + armorEnd)
	want := []key{{id: "CB186C4F0609A697", fingerprint: "CB186C4F0609A697E4D52DFA6C722B0C1F1E27C18A56708F6525EC27BAD9ACC9"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestEveryFormOfLength(t *testing.T) {
	body := append([]byte{4}, make([]byte, 299)...)
	want, _ := keyOf(body)
	for _, header := range []string{"\x99\x01\x2c", "\x9a\x00\x00\x01\x2c", "\xc6\xc0\x6c", "\xc6\xff\x00\x00\x01\x2c"} {
		packet := header + string(body)
		if got := keysIn("\xb4\x01a\xcd\x01a" + packet); !slices.Equal(got, []key{want}) {
			t.Errorf("%q: got %v", header, got)
		}
		for length := range len(packet) {
			if got := keysIn(packet[:length]); got != nil {
				t.Errorf("%q, cut to %d bytes: got %v", header, length, got)
			}
		}
	}
}

func FuzzKeysIn(f *testing.F) {
	armored, err := os.ReadFile("../../../../test/parity/testdata/keys/first.asc")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(armored))
	f.Add("\xc6\xff\xff\xff\xff\xff\x04")
	f.Fuzz(func(t *testing.T, data string) {
		for _, k := range keysIn(data) {
			if len(k.id) != 16 || !k.isCalled(k.fingerprint) {
				t.Errorf("got %v", k)
			}
		}
	})
}
