//go:build !linux

package fileops

import (
	"errors"
	"os"
	"sync"
)

// Umask returns the process's umask.
var Umask = sync.OnceValue(swapUmask)

// Only Linux has files without a name.
func openUnnamed(string, string) *os.File { return nil }
func giveName(*os.File, string) error     { return errors.ErrUnsupported }

// InodeFlags returns nothing: lsattr's flags exist only on Linux.
func InodeFlags(string) (letters, generation string) { return "", "" }

func copyFlags(string, string) {}
