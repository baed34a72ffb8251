package pycodec

import "testing"

func TestCodePages(t *testing.T) {
	for _, test := range []struct{ name, text, data string }{
		{"windows-1252", "€é", "\x80\xe9"},
		{"CP1251", "Жa", "\xc6a"},
		{"iso8859_15", "€", "\xa4"},
		{"cp437", "é", "\x82"},
		{"koi8-r", "Ж", "\xf6"},
	} {
		codec, err := Named(test.name)
		if err != nil {
			t.Fatal(err)
		}
		data, _ := codec.Encode(test.text)
		text, _ := codec.Decode(test.data)
		if string(data) != test.data || text != test.text {
			t.Errorf("%s encodes to %q and decodes to %q", test.name, data, text)
		}
		if _, err := codec.Encode("漢"); err == nil {
			t.Errorf("%s encoded a character that it lacks", test.name)
		}
	}
}
