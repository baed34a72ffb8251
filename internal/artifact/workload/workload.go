// Package workload reads Compose files and Kubernetes manifests for the images that they name.
package workload

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"muster/internal/host/module"
)

// Files are those of a host, as they are or will be. Text that is not known yet is a module.Hole.
// The error for a path that is absent, or of the other sort, is fs.ErrNotExist.
type Files interface {
	// Read also takes a URL, and Stdin.
	Read(path string) ([]byte, error)
	// List returns the files in a folder, by their paths from there.
	List(dir string, recursive bool) ([]string, error)
}

// Stdin is the path of a command's input.
const Stdin = "-"

// Image is one that a workload runs.
type Image struct {
	Name string
	// Platform is empty for the host's own.
	Platform string
	// Always says that the runtime asks the registry even when it has the image.
	Always bool
	// Buildable says that the image is built if it cannot be pulled.
	Buildable bool
}

func isAbsent(err error) bool { return errors.Is(err, fs.ErrNotExist) }

func hasHole(text string) bool { return strings.Contains(text, module.Hole) }

// readText returns a file as UTF-8, without a byte order mark.
func readText(files Files, path string) ([]byte, error) {
	content, err := files.Read(path)
	if err != nil {
		return nil, err
	}
	content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return content, err
}

// documents returns those of a YAML or JSON file that are not empty.
func documents(files Files, path string) (all []*yaml.Node, err error) {
	content, err := readText(files, path)
	if err != nil {
		return nil, err
	}
	for decoder := yaml.NewDecoder(bytes.NewReader(content)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return all, nil
		} else if err != nil {
			return nil, unreadable(path, content, err)
		}
		if len(document.Content) > 0 && document.Content[0].ShortTag() != "!!null" {
			all = append(all, document.Content[0])
		}
	}
}

// ErrUnknown is the cause when the run makes a file, or a part of it that may name images.
var ErrUnknown = errors.New("is not known before the run")

func unreadable(path string, content []byte, err error) error {
	if bytes.Contains(content, []byte(module.Hole)) {
		return fmt.Errorf("some of %s %w", shown(path), ErrUnknown)
	}
	return fmt.Errorf("%s cannot be read: %s", shown(path), strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "yaml: ")), " "))
}

func shown(path string) string {
	if path == Stdin {
		return "its input"
	}
	return path
}
