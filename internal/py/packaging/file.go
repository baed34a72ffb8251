package packaging

import (
	"slices"
	"strconv"
	"strings"
)

// Source is the tag of a source distribution.
const Source = "source"

// File is what the name of a wheel or of a source distribution says.
type File struct {
	// Name is as Normalize gives it, and Tag is PYTHON-ABI-PLATFORM, or Source.
	Name, Version, Tag string
}

func archiveSuffix(name string) string {
	for _, suffix := range []string{".whl", ".tar.gz", ".zip", ".tar.bz2", ".tgz", ".tar.xz", ".tbz", ".txz", ".tar"} {
		if strings.HasSuffix(strings.ToLower(name), suffix) {
			return name[len(name)-len(suffix):]
		}
	}
	return ""
}

// ParseFile returns false for the name of any other file.
func ParseFile(name string) (File, bool) {
	suffix := archiveSuffix(name)
	parts := strings.Split(strings.TrimSuffix(name, suffix), "-")
	if suffix == ".whl" {
		if len(parts) != 5 && len(parts) != 6 {
			return File{}, false
		}
		return File{Normalize(parts[0]), parts[1], strings.Join(parts[len(parts)-3:], "-")}, true
	}
	// In an older name, the project and the version may both have dashes.
	for i := 1; i < len(parts) && suffix != ""; i++ {
		version := strings.Join(parts[i:], "-")
		if _, valid := ParseVersion(version); valid {
			return File{Normalize(strings.Join(parts[:i], "-")), version, Source}, true
		}
	}
	return File{}, false
}

// String returns a name from which pip reads the same.
func (f File) String() string {
	start := strings.ReplaceAll(f.Name, "-", "_") + "-" + f.Version
	if f.Tag == Source {
		return start + ".tar.gz"
	}
	return start + "-" + f.Tag + ".whl"
}

// Platform is what decides which wheels a Python can use. What is not known of it rules none out.
type Platform struct {
	// Major and Minor are CPython's version. They are zero for another Python, and for none.
	Major, Minor int
	// Machine is as in a tag, such as aarch64. It is empty on another system than Linux.
	Machine string
	// Glibc is the minor version of glibc 2, or zero. Musl says that the C library is that one instead.
	Glibc int
	Musl  bool
}

// Takes reports whether a file of this tag can be installed.
func (p Platform) Takes(tag string) bool {
	parts := strings.Split(strings.ToLower(tag), "-")
	if len(parts) != 3 {
		return tag == Source
	}
	runs := func(python string) bool {
		return slices.ContainsFunc(strings.Split(parts[1], "."), func(abi string) bool { return p.runs(python, abi) })
	}
	return slices.ContainsFunc(strings.Split(parts[0], "."), runs) && slices.ContainsFunc(strings.Split(parts[2], "."), p.isOn)
}

func (p Platform) runs(python, abi string) bool {
	if p.Major == 0 {
		return true
	}
	major := strconv.Itoa(p.Major)
	digits, generic := strings.CutPrefix(python, "py"+major)
	if !generic {
		digits = strings.TrimPrefix(python, "cp"+major)
	}
	minor, err := strconv.Atoi(digits)
	switch {
	case digits == "":
		return abi == "none"
	case err != nil:
		return false
	case generic:
		return abi == "none" && minor <= p.Minor
	case abi == "abi3":
		return minor <= p.Minor
	}
	return minor == p.Minor && (abi == "none" || strings.HasPrefix(abi, python))
}

func (p Platform) isOn(platform string) bool {
	system, fits := strings.CutSuffix(platform, "_"+p.Machine)
	if platform == "any" || p.Machine == "" || !fits {
		return platform == "any" || p.Machine == ""
	}
	glibc := map[string]int{"manylinux1": 5, "manylinux2010": 12, "manylinux2014": 17}[system]
	if digits, found := strings.CutPrefix(system, "manylinux_2_"); found {
		glibc, _ = strconv.Atoi(digits) // zero is then no manylinux
	}
	if glibc > 0 {
		return !p.Musl && (p.Glibc == 0 || glibc <= p.Glibc)
	}
	return system == "linux" || strings.HasPrefix(system, "musllinux_") && p.Glibc == 0
}
