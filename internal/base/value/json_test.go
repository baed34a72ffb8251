package value

import (
	"strings"
	"testing"
	"unicode/utf8"
)

// The answers are those of Python's json module.
func TestJSONRoundTrip(t *testing.T) {
	for _, c := range []struct {
		in, want string
		options  JSONOptions
	}{
		{`{"b":1,"a":[1e2,-0,123456789012345678901,NaN,null]}`, `{"b": 1, "a": [100.0, 0, 123456789012345678901, NaN, null]}`, JSONOptions{}},
		{`{"b":{},"a":[true]}`, "{\n  \"a\": [\n    true\n  ],\n  \"b\": {}\n}", JSONOptions{Indent: 2, SortKeys: true}},
		{`"é\ud83d\ude00\/\n\f\u000b\udcff"`, `"\u00e9\ud83d\ude00/\n\f\u000b\udcff"`, JSONOptions{ASCII: true}},
		{`[1,{"\u00e9":2}]`, `[1,{"é":2}]`, JSONOptions{ItemSeparator: ",", KeySeparator: ":"}},
		{`[1,]`, "Expecting value: line 1 column 4 (char 3)", JSONOptions{}},
		{"\n01", "Extra data: line 2 column 2 (char 2)", JSONOptions{}},
		{`{"a" 1}`, "Expecting ':' delimiter: line 1 column 6 (char 5)", JSONOptions{}},
		{`["a`, "Unterminated string starting at: line 1 column 2 (char 1)", JSONOptions{}},
	} {
		got := ""
		v, err := ParseJSON(c.in)
		if err == nil {
			got, err = JSON(v, c.options)
		}
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.in, got, c.want)
		}
	}
}

func TestLongJSONIsWrittenInPiecesAndReadBack(t *testing.T) {
	long := NewList(String(strings.Repeat("é\n\"", jsonPiece)))
	for i := range jsonPiece / 2 {
		long.Append(Int(i))
	}
	var text strings.Builder
	err := WriteJSON(long, JSONOptions{}, func(piece []byte) {
		if text.Write(piece); len(piece) > jsonPiece+16 || !utf8.Valid(piece) {
			t.Errorf("a piece of %d bytes", len(piece))
		}
	})
	whole, _ := JSON(long, JSONOptions{})
	if again, _ := ParseJSON(text.String()); err != nil || text.String() != whole || !Equal(again, long) {
		t.Errorf("it changed on the way: %v", err)
	}
}
