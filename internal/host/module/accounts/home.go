package accounts

import (
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"muster/internal/base/nss"
	"muster/internal/host/module/fileops"
)

const defaultSkeleton = "/etc/skel"

// makeHome makes a home from a skeleton, with the mode that login.defs asks for.
func makeHome(home, skeleton string) error {
	if err := os.MkdirAll(home, 0o777); err != nil {
		return err
	}
	if fileops.IsDir(skeleton) {
		if err := copySkeleton(home, os.DirFS(skeleton)); err != nil {
			return err
		}
	}
	defs, _ := os.ReadFile("/etc/login.defs")
	return os.Chmod(home, homeMode(string(defs)))
}

func copySkeleton(home string, skeleton fs.FS) error {
	if err := os.CopyFS(home, skeleton); err != nil {
		return err
	}
	return fs.WalkDir(skeleton, ".", func(path string, d fs.DirEntry, err error) error {
		if err != nil || d.Type() == fs.ModeSymlink {
			return err
		}
		info, err := d.Info()
		if err != nil {
			return err
		}
		return os.Chmod(filepath.Join(home, path), info.Mode())
	})
}

func homeMode(loginDefs string) fs.FileMode {
	mode := fs.FileMode(0o755)
	for line := range strings.Lines(loginDefs) {
		words := strings.Fields(line)
		if len(words) != 2 {
			continue
		}
		bits, err := strconv.ParseUint(words[1], 8, 9)
		switch {
		case err != nil:
		case words[0] == "HOME_MODE":
			return fs.FileMode(bits)
		case words[0] == "UMASK":
			mode = 0o777 &^ fs.FileMode(bits)
		}
	}
	return mode
}

// giveHome hands a new home to its user. Children go first, so the user cannot swap a folder for a link midway.
func giveHome(path string, account nss.Entry) error {
	if info, err := os.Lstat(path); err == nil && info.IsDir() {
		children, err := os.ReadDir(path)
		if err != nil {
			return err
		}
		for _, child := range children {
			if err := giveHome(filepath.Join(path, child.Name()), account); err != nil {
				return err
			}
		}
	}
	return give(path, account)
}

func give(path string, account nss.Entry) error {
	return os.Lchown(path, int(account.Number(nss.ID)), int(account.Number(nss.PasswdGID)))
}
