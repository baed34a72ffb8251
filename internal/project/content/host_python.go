package content

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
)

// HostPythons are the versions of Python in which a release of ansible-core can run its modules. The zero value takes all.
type HostPythons struct {
	// Minor is that of the oldest Python 3.
	Minor int
	// Python27 is set for the releases that also take Python 2.7.
	Python27 bool
}

// HostPythons reads the limit that every module checks as it starts.
func (c *Core) HostPythons() (h HostPythons) {
	source, _ := os.ReadFile(filepath.Join(c.Dir, "module_utils", "basic.py"))
	for _, limit := range regexp.MustCompile(`(?m)^_PY[23]?_MIN = [^(\n]*\(([23]), (\d+)\)`).FindAllSubmatch(source, -1) {
		if string(limit[1]) == "2" {
			h.Python27 = true
		} else {
			h.Minor, _ = strconv.Atoi(string(limit[2]))
		}
	}
	return h
}

// Include reports whether the modules run in this version.
func (h HostPythons) Include(major, minor int) bool {
	return h == HostPythons{} || major > 3 || major == 3 && minor >= h.Minor || major == 2 && minor == 7 && h.Python27
}

func (h HostPythons) String() string {
	if h.Python27 {
		return fmt.Sprintf("Python 2.7, or 3.%d or newer", h.Minor)
	}
	return fmt.Sprintf("Python 3.%d or newer", h.Minor)
}
