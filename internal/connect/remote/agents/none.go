//go:build !agents

package agents

import "io/fs"

func embedded() fs.FS { return nil }
