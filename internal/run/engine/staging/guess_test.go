package staging

import (
	"strings"
	"testing"

	"muster/internal/base/value"
)

func TestWhichPathsACommandNames(t *testing.T) {
	for _, c := range []struct{ line, reads, outputs string }{
		{"curl -fsSLo /tmp/tool https://example.com/tool", "", "/tmp/tool"},
		{"go build -o out/tool ./cmd", "build ./cmd", "out/tool"},
		{"cd /src && tar czf ../all.tgz .", "/src/czf /src", "/all.tgz"},
		{"tar -xf a.tar -C /opt", "a.tar /opt", "/opt"},
		{"sh -c 'cat <in>out'", "cat in", "out"},
		{"cp a b; echo done >>log", "a done", "b"},
		{"dd if=/a of=/b", "/a", "/b"},
		{"tool --output=/b --config /a", "/a", "/b"},
		{"rm -rf /tmp/stage; chmod +x tool", "", ""},
		{"", "", ""},
	} {
		use := UseOf("ansible.builtin.shell", value.NewDict().Set("_raw_params", value.String(c.line)))
		var words []string
		for _, read := range use.Reads {
			if !strings.Contains(read, " ") {
				words = append(words, read)
			}
		}
		if reads, outputs := strings.Join(words, " "), strings.Join(use.Outputs, " "); reads != c.reads || outputs != c.outputs {
			t.Errorf("%s: reads %q and writes %q, want %q and %q", c.line, reads, outputs, c.reads, c.outputs)
		}
	}
}

func TestWhichArchitecturesATextNames(t *testing.T) {
	for text, want := range map[string]string{
		"tool-1.2-linux-x86_64.tar.gz": "amd64",
		"tool_Linux_ARM64 or aarch64":  "arm64",
		"armv7l amd64":                 "amd64 arm",
		"farm64 harmless 386":          "",
	} {
		if got := strings.Join(CPUsIn(text), " "); got != want {
			t.Errorf("%s names %q, want %q", text, got, want)
		}
	}
}
