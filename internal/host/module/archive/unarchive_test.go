package archive

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

func file(name string) tar.Header { return tar.Header{Name: name, Typeflag: tar.TypeReg, Size: 3} }

func link(kind byte, name, target string) tar.Header {
	return tar.Header{Name: name, Typeflag: kind, Linkname: target}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func pack(t *testing.T, headers ...tar.Header) []byte {
	var data bytes.Buffer
	writer := tar.NewWriter(&data)
	for _, header := range headers {
		header.Mode = 0o755
		must(t, writer.WriteHeader(&header))
		_, err := writer.Write([]byte("new")[:header.Size])
		must(t, err)
	}
	must(t, writer.Close())
	return data.Bytes()
}

func unpack(t *testing.T, data []byte, dest string, more map[string]any) *module.Response {
	args := value.NewDict().Set("src", value.String("a")).Set("dest", value.String(dest)).Update(value.From(more).(*value.Dict))
	return module.Run(t.Context(), Unarchive(), &module.Request{Args: args, Inputs: map[string]module.Input{Content: {Data: data}}})
}

func TestNothingOutsideDestChanges(t *testing.T) {
	top := t.TempDir()
	dest, outside := filepath.Join(top, "dest"), filepath.Join(top, "outside")
	for name, test := range map[string]struct {
		members []tar.Header
		refused bool
	}{
		"dots":                     {[]tar.Header{file("../outside/f")}, true},
		"absolute name":            {[]tar.Header{file(outside + "/f")}, false},
		"through a link":           {[]tar.Header{link(tar.TypeSymlink, "l", outside), file("l/f")}, true},
		"through a changed link":   {[]tar.Header{link(tar.TypeSymlink, "l", "."), file("l/g"), link(tar.TypeSymlink, "l", "../outside"), file("l/f")}, true},
		"onto a link":              {[]tar.Header{link(tar.TypeSymlink, "l", outside+"/f"), file("l")}, false},
		"directory onto a link":    {[]tar.Header{link(tar.TypeSymlink, "l", outside), link(tar.TypeDir, "l/", "")}, false},
		"link onto a directory":    {[]tar.Header{link(tar.TypeDir, "l/", ""), link(tar.TypeSymlink, "l", outside)}, false},
		"link onto dest":           {[]tar.Header{link(tar.TypeSymlink, ".", outside), file("f")}, true},
		"hard link":                {[]tar.Header{link(tar.TypeLink, "h", "../outside/f")}, true},
		"hard link through a link": {[]tar.Header{link(tar.TypeSymlink, "l", outside), link(tar.TypeLink, "h", "l/f")}, true},
	} {
		t.Run(name, func(t *testing.T) {
			must(t, os.RemoveAll(dest))
			must(t, os.Mkdir(dest, 0o755))
			must(t, os.MkdirAll(outside, 0o700))
			must(t, os.WriteFile(outside+"/f", []byte("old"), 0o600))
			result := unpack(t, pack(t, test.members...), dest, map[string]any{"mode": "0777"}).Result
			if strings.Contains(result.Text("msg"), "outside the destination") != test.refused || result.Flag("failed") != test.refused {
				t.Errorf("got %s", value.Repr(result))
			}
			content, _ := os.ReadFile(outside + "/f")
			inner, _ := os.Stat(outside + "/f")
			if dir, _ := os.Stat(outside); string(content) != "old" || inner.Mode() != 0o600 || dir.Mode().Perm() != 0o700 {
				t.Errorf("outside is now %v, with %v %q", dir.Mode(), inner.Mode(), content)
			}
		})
	}
}

func TestCompressions(t *testing.T) {
	for name, compressor := range map[string]func(io.Writer) (io.WriteCloser, error){
		"gzip": func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil },
		"xz":   func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) },
		"zstd": func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) },
	} {
		t.Run(name, func(t *testing.T) {
			var data bytes.Buffer
			writer, err := compressor(&data)
			must(t, err)
			_, err = writer.Write(pack(t, file("d/f")))
			must(t, err)
			must(t, writer.Close())
			dest := t.TempDir()
			result := unpack(t, data.Bytes()[:data.Len()-3], dest, nil).Result
			if left, _ := os.ReadDir(dest); !result.Flag("failed") || len(left) > 0 {
				t.Errorf("a truncated archive gave %s and left %v", value.Repr(result), left)
			}
			for _, changed := range []bool{true, false} {
				result := unpack(t, data.Bytes(), dest, nil).Result
				if content, _ := os.ReadFile(dest + "/d/f"); result.Flag("changed") != changed || string(content) != "new" {
					t.Errorf("got %s and %q", value.Repr(result), content)
				}
			}
		})
	}
}

func TestUnusualOptionsGoToPython(t *testing.T) {
	if response := unpack(t, pack(t, file("f")), t.TempDir(), map[string]any{"extra_opts": []string{"--transform", "s/a/b/"}}); response.Declined == "" {
		t.Errorf("got %s", value.Repr(response.Result))
	}
}
