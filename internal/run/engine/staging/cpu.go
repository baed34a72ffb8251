package staging

import (
	"debug/elf"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"

	"muster/internal/host/module/fileops"
)

// cpuNames gives the architecture, in Go's word for it, that each of the usual spellings means.
var cpuNames = map[string]string{
	"x86_64": "amd64", "x86-64": "amd64", "amd64": "amd64", "x64": "amd64",
	"aarch64": "arm64", "arm64": "arm64", "armv8": "arm64",
	"armv6": "arm", "armv6l": "arm", "armv7": "arm", "armv7l": "arm", "armhf": "arm", "armel": "arm",
	"i386": "386", "i686": "386",
	"ppc64le": "ppc64le", "ppc64el": "ppc64le", "s390x": "s390x", "riscv64": "riscv64",
}

var cpuWord = regexp.MustCompile(`x86[_-]64|[a-z0-9]+`)

// CPUOf returns the architecture that a word such as aarch64 names, or "".
func CPUOf(word string) string { return cpuNames[strings.TrimSpace(word)] }

// CPUsIn returns the architectures that a text names, sorted.
func CPUsIn(text string) (cpus []string) {
	for _, word := range cpuWord.FindAllString(strings.ToLower(text), -1) {
		if cpu := cpuNames[word]; cpu != "" {
			cpus = append(cpus, cpu)
		}
	}
	slices.Sort(cpus)
	return slices.Compact(cpus)
}

var keyStart = regexp.MustCompile(`^(-----BEGIN |ssh-(rsa|ed25519) |ecdsa-sha2-)`)

// isKey reports whether a file is a key or a certificate, which suits any architecture, whatever program has made it.
func isKey(path string) bool {
	if !fileops.IsFile(path) {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 16))
	return keyStart.Match(start)
}

// cpuOfProgram returns the architecture for which a file is compiled, or "".
func cpuOfProgram(path string) string {
	program, err := elf.Open(path)
	if err != nil {
		return ""
	}
	defer program.Close()
	return map[elf.Machine]string{
		elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64", elf.EM_ARM: "arm", elf.EM_386: "386",
		elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x", elf.EM_RISCV: "riscv64",
	}[program.Machine]
}
