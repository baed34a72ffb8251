package system

import (
	"errors"
	"io/fs"
	"strings"

	"muster/internal/host/module"
)

// readIfPresent takes a missing file as an empty one.
func readIfPresent(h *module.Host, path string) (string, error) {
	text, err := h.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return string(text), err
}

func splitLines(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		lines = append(lines, strings.TrimRight(line, "\r\n"))
	}
	return lines
}

func joinLines(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, "\n") + "\n"
}
