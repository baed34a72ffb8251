package files

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

type tempfileArgs struct {
	State  string      `arg:"state" default:"file" oneof:"file,directory"`
	Path   module.Path `arg:"path"`
	Prefix string      `arg:"prefix" default:"ansible."`
	Suffix string      `arg:"suffix" default:""`
}

// Tempfile is ansible.builtin.tempfile.
func Tempfile() *module.Module {
	return fileops.Define("ansible.builtin.tempfile", planTempfile).OnlyWritesFiles().WithoutCheckMode()
}

func planTempfile(_ context.Context, o *fileops.Ops, a tempfileArgs) (module.Plan, error) {
	for _, part := range [...]struct{ option, text string }{{"prefix", a.Prefix}, {"suffix", a.Suffix}} {
		if o.Compat.StricterOptions && strings.Contains(part.text, "/") {
			return module.Plan{}, module.Failf("%s must be a valid file name component, got '%s'", part.option, part.text)
		}
	}
	dir := o.Abs(cmp.Or(string(a.Path), o.TempDir()))
	return module.Plan{Apply: func(_ context.Context, result *module.Result) error {
		for {
			path := pypath.Join(dir, a.Prefix+randomName()+a.Suffix)
			if err := createPrivate(path, a.State == "directory"); !errors.Is(err, os.ErrExist) {
				*result = module.Result{Changed: true, Data: fileResult{Path: path}}
				return err
			}
		}
	}}, nil
}

// randomName has the length and letters of Python's, which playbooks match with patterns.
func randomName() string {
	const letters = "abcdefghijklmnopqrstuvwxyz0123456789_"
	var name [8]byte
	for i := range name {
		name[i] = letters[rand.IntN(len(letters))]
	}
	return string(name[:])
}

func createPrivate(path string, directory bool) error {
	if directory {
		return os.Mkdir(path, 0o700)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	return file.Close()
}
