package textfile

import "testing"

func TestEncoding(t *testing.T) {
	for text, want := range map[string]string{
		"": "", "a: é\n": "", BOM + "a": "", "caf\xe9": "", "one\x00two\x00": "",
		"\x7fELF\x02\x01\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00a\x00b\x00": "",
		"\xff\xfe":                    "UTF-16",
		"\xfe\xff\x65\xe5":            "UTF-16",
		"a\x00\n\x00":                 "UTF-16",
		"\x00a\x00\n":                 "UTF-16",
		"\xe5\x65{\x00{\x00":          "UTF-16",
		"[web]\r\nw\x002\x00":         "UTF-16",
		"\xff\xfe\x00\x00":            "UTF-32",
		"\x00\x00\xfe\xff":            "UTF-32",
		"a\x00\x00\x00\n\x00\x00\x00": "UTF-32",
		"\x00\x00\x00a\x00\x00\x00\n": "UTF-32",
	} {
		if got := encoding(text); got != want {
			t.Errorf("%q is %q, want %q", text, got, want)
		}
	}
}
