package network

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
)

// Checksum is what a download has to match.
type Checksum struct{ Algorithm, Hex string }

// NewChecksum cleans a digest of spaces and punctuation, and reports whether what is left is hexadecimal.
func NewChecksum(algorithm, text string) (Checksum, bool) {
	text = strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
	return Checksum{algorithm, text}, text != "" && strings.Trim(text, "0123456789abcdef") == ""
}

// IsChecksumURL reports whether what follows the algorithm in a `checksum` option is the address of a list.
func IsChecksumURL(text string) bool {
	scheme, _, found := strings.Cut(strings.ToLower(text), ":")
	return found && slices.Contains([]string{"http", "https", "ftp", "file"}, scheme)
}

// FindChecksum finds a file's digest in a list in the GNU or the BSD format, or takes a digest that stands alone.
func FindChecksum(list, name string) (string, bool) {
	list = strings.TrimPrefix(list, "\ufeff")
	if words := strings.Fields(list); len(words) == 1 {
		return words[0], true
	}
	for line := range strings.Lines(list) {
		line = strings.TrimSpace(line)
		if _, rest, ok := strings.Cut(line, "("+name+")"); ok {
			if digest, ok := strings.CutPrefix(strings.TrimSpace(rest), "= "); ok {
				return digest, true
			}
		}
		if end := strings.IndexAny(line, " \t"); end > 0 && line[0] != '#' {
			listed := strings.TrimPrefix(strings.TrimSpace(line[end:]), "*")
			if listed == name || strings.TrimLeft(listed, "./") == name {
				return line[:end], true
			}
		}
	}
	return "", false
}

// maxChecksumFile limits what is read of a list of checksums.
const maxChecksumFile = 64 << 20

func (g *getter) resolveChecksum(ctx context.Context) (err error) {
	if g.Checksum == "" {
		return nil
	}
	algorithm, text, ok := strings.Cut(g.Checksum, ":")
	if !ok {
		return g.failf("The checksum parameter has to be in format <algorithm>:<checksum>")
	}
	if fileops.NewHash(algorithm) == nil {
		return module.UsePython("the checksum algorithm " + algorithm)
	}
	if IsChecksumURL(text) {
		if text, err = g.lookUpChecksum(ctx, text); err != nil {
			return err
		}
	}
	if g.want, ok = NewChecksum(algorithm, text); !ok {
		return g.failf("The checksum format is invalid")
	}
	return nil
}

func (g *getter) lookUpChecksum(ctx context.Context, address string) (string, error) {
	request := g.request
	request.URL, request.Decompress = address, true
	if err := request.Supported(); err != nil {
		return "", err
	}
	reply, err := g.open(ctx, request)
	if err != nil {
		return "", err
	}
	defer reply.Close()
	list, err := io.ReadAll(io.LimitReader(reply, maxChecksumFile))
	if err != nil {
		return "", g.failf("Failure downloading %s, %s", address, download.Cause(err))
	}
	sum, ok := FindChecksum(string(list), FileName(g.URL))
	if !ok {
		return "", fmt.Errorf("Unable to find a checksum for file '%s' in '%s'", FileName(g.URL), address)
	}
	return sum, nil
}
