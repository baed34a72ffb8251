package spec

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/diag"
)

// system is an operating system that units may run on.
type system struct {
	name string
	// distribution is what the fact of that name says.
	distribution string
	// oldest is the first supported version. A base's version has as many parts as it has.
	oldest string
}

func systems() []system {
	return []system{
		{"debian", "Debian", "10"}, {"ubuntu", "Ubuntu", "20.04"}, {"rhel", "RedHat", "8"}, {"centos", "CentOS", "8"},
		{"rocky", "Rocky", "8"}, {"almalinux", "AlmaLinux", "8"}, {"oracle", "OracleLinux", "8"}, {"fedora", "Fedora", "38"},
		{"amazon", "Amazon", "2023"}, {"sles", "SLES", "15"}, {"opensuse-leap", "openSUSE Leap", "15"}, {"alpine", "Alpine", "3.16"},
	}
}

// CheckBase refuses text that is not of the form name@version.
func CheckBase(base string) error {
	name, version, _ := strings.Cut(base, "@")
	if isWord(name, "-") && isWord(version, ".") && numbers(version) != nil {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%q is not a base", base).WithHelp("Write name@version, such as debian@12 or ubuntu@24.04.")
}

// SupportedBase reports whether muster can place units on a base.
func SupportedBase(base string) bool {
	name, version, _ := strings.Cut(base, "@")
	return slices.ContainsFunc(systems(), func(s system) bool {
		have, oldest := numbers(version), numbers(s.oldest)
		return s.name == name && len(have) == len(oldest) && slices.Compare(have, oldest) >= 0
	})
}

// SupportedBases describes what SupportedBase accepts.
func SupportedBases() string {
	var oldest []string
	for _, s := range systems() {
		oldest = append(oldest, s.name+"@"+s.oldest)
	}
	return strings.Join(oldest, ", ") + ", and later versions of each"
}

// BaseOf names the base of a host from its facts distribution and distribution_version.
func BaseOf(distribution, version string) string {
	for _, s := range systems() {
		if s.distribution == distribution {
			parts := strings.Split(version, ".")
			return s.name + "@" + strings.Join(parts[:min(len(parts), len(numbers(s.oldest)))], ".")
		}
	}
	return fmt.Sprintf("%s@%s", strings.ReplaceAll(strings.ToLower(distribution), " ", "-"), version)
}

// numbers is nil unless version is numbers joined by dots.
func numbers(version string) []uint64 {
	var all []uint64
	for part := range strings.SplitSeq(version, ".") {
		n, err := strconv.ParseUint(part, 10, 32)
		if err != nil {
			return nil
		}
		all = append(all, n)
	}
	return all
}

// Architectures returns the CPUs that muster has agents for.
func Architectures() []string {
	return []string{"amd64", "arm64", "arm", "ppc64le", "s390x", "riscv64", "386"}
}

func checkArchitecture(arch string) error {
	if slices.Contains(Architectures(), arch) {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "%q is not an architecture", arch).WithHelp("Choose from %s.", strings.Join(Architectures(), ", "))
}
