//go:build agents

package agents

import (
	"embed"
	"io/fs"
)

//go:embed packed/*.gz
var packed embed.FS

func embedded() fs.FS { return packed }
