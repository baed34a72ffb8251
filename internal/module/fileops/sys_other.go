//go:build !linux

package fileops

import "sync"

// Umask returns the process's umask.
var Umask = sync.OnceValue(swapUmask)

// InodeFlags returns nothing: lsattr's flags exist only on Linux.
func InodeFlags(string) (letters, generation string) { return "", "" }
