package archive

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/test/testenv"
)

// made returns what a script writes, in a folder with a real program named f, whose code xz's filters rewrite.
func made(t *testing.T, script string) (archive, program []byte) {
	for name := range strings.FieldsSeq("tar xz zip unzip zstd bzip2 lzip") {
		testenv.NeedProgram(t, name)
	}
	cmd := exec.Command("sh", "-ec", "cp /bin/sh f;"+script)
	cmd.Dir, cmd.Stderr = t.TempDir(), os.Stderr
	archive, err := cmd.Output()
	must(t, err)
	program, err = os.ReadFile(cmd.Dir + "/f")
	must(t, err)
	return archive, program
}

func TestWhatOnlyTheHostDecompresses(t *testing.T) {
	compressors := []string{
		"xz --delta=dist=4 --x86 --lzma2=preset=0 --block-size=20000", "xz -0 --check=none", "xz -0 --format=lzma", "lzip -0",
		"bzip2; echo padding", "gzip; head -c 4 /dev/zero", "zstd --long=27",
	}
	for cpu := range strings.FieldsSeq("x86 arm armthumb arm64 powerpc ia64 sparc delta") {
		compressors = append(compressors, "xz --"+cpu+" --lzma2=preset=0")
	}
	for _, compressor := range compressors {
		t.Run(compressor, func(t *testing.T) {
			data, program := made(t, "tar -c f | "+compressor)
			dest := t.TempDir()
			result := unpack(t, data[:len(data)-40], dest, nil).Result
			if left, _ := os.ReadDir(dest); !result.Flag("failed") || len(left) > 0 {
				t.Errorf("a truncated archive gave %s and left %v", value.Repr(result), left)
			}
			for _, changed := range []bool{true, false} {
				result := unpack(t, data, dest, map[string]any{"list_files": true}).Result
				files, _ := result.Get("files")
				if content, _ := os.ReadFile(dest + "/f"); result.Flag("changed") != changed || string(content) != string(program) || value.Repr(files) != "['f']" {
					t.Errorf("got %s and %d bytes", value.Repr(result), len(content))
				}
			}
		})
	}
}

func TestAMissingProgramIsNamed(t *testing.T) {
	data, _ := made(t, "tar -c f | xz --x86 --lzma2=preset=0")
	args := value.From(map[string]any{"src": "a", "dest": t.TempDir()}).(*value.Dict)
	result := module.Run(t.Context(), Unarchive(), &module.Request{Args: args, Env: []string{"PATH=/nowhere"}, Inputs: map[string]module.Input{Content: {Data: data}}}).Result
	if msg := result.Text("msg"); !strings.Contains(msg, "Install xz on the host") || strings.Contains(msg, "not a whole") {
		t.Errorf("got %s", value.Repr(result))
	}
}

func TestWhatOnlyTheHostReadsGoesToPython(t *testing.T) {
	for name, script := range map[string]string{
		"one block of zeros":     "tar -b 1 -c f | head -c -512; echo signature | dd bs=512 conv=sync status=none",
		"lzma of other settings": "tar -c f | xz --format=lzma --lzma1=preset=0,lc=2",
		"a zip of bzip2":         "zip -q -Z bzip2 a.zip f; cat a.zip",
	} {
		data, _ := made(t, script)
		if response := unpack(t, data, t.TempDir(), nil); response.Declined == "" {
			t.Errorf("%s: got %s", name, value.Repr(response.Result))
		}
	}
}

func TestDamageChangesNothing(t *testing.T) {
	for name, script := range map[string]string{
		"a zip's last member": "cp f e; zip -q a.zip e f; printf wrong | dd of=a.zip bs=1 seek=$(($(wc -c <a.zip) - 999)) conv=notrunc status=none; cat a.zip",
		"a cut in a header":   "touch e; tar -c e f | head -c 700",
		"no archive":          "cat f",
	} {
		data, _ := made(t, script)
		dest := t.TempDir()
		result := unpack(t, data, dest, nil).Result
		if left, _ := os.ReadDir(dest); !strings.Contains(result.Text("msg"), "not a whole") || len(left) > 0 {
			t.Errorf("%s: got %s and %v", name, value.Repr(result), left)
		}
	}
}
