package store

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheFirstFormatLosesItsCredentialsAndWhatWasNeverServed(t *testing.T) {
	dir := t.TempDir()
	old := open(t, dir)
	digest, err := old.Write([]byte("one"))
	if err != nil {
		t.Fatal(err)
	}
	served := http.Header{"Content-Length": {"3"}, "Date": {"Mon, 01 Jan 2024 00:00:00 GMT"}}
	file := func(address string) Ref { return Ref{Kind: File, Reference: address} }
	ix := index{format: firstFormat, entries: []Entry{
		{Ref: file("http://h/1?token=sesame"), Location: "http://h/1", Header: served, Asker: "5e5a3e00"},
		{Ref: file("http://h/latest"), Location: "http://cdn/sesame/tool.tgz", Header: served},
		{Ref: file("http://h/2"), Location: "http://h/2", Header: http.Header{"Content-Length": {"3"}}},
	}}
	for i := range ix.entries {
		ix.entries[i].Digest, ix.entries[i].Size = digest, 3
		if err := old.describe(&ix.entries[i]); err != nil {
			t.Fatal(err)
		}
	}
	text, err := ix.marshal()
	if err == nil {
		err = old.replace(indexName, text)
	}
	if err != nil {
		t.Fatal(err)
	}

	s := open(t, dir)
	if text, _ = os.ReadFile(filepath.Join(dir, indexName)); strings.Contains(string(text), "sesame") || strings.Contains(string(text), "5e5a3e00") {
		t.Errorf("the index is %s", text)
	}
	for address, want := range map[string]bool{"http://h/1?token=sesame": true, "http://h/1?token=other": false, "http://h/1": false, "http://h/latest": true, "http://h/2": false} {
		for _, ref := range []Ref{file(address), file(address).Hidden()} {
			e, found, err := s.Find(ref, func(Entry) bool { return true })
			if err != nil || found != want || found && s.Verify(e) != nil {
				t.Errorf("%s: found is %t, with %v", address, found, err)
			}
		}
	}
}
