package galaxy

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"muster/internal/artifact/galaxy/source"
	"muster/internal/artifact/galaxy/tree"
	"muster/internal/base/diag"
	"muster/internal/project/requirements"
)

// ErrModified says that content is not what it should be. How it differs has been shown.
var ErrModified = errors.New("the installed content has been modified")

// Verify compares installed collections with their servers' archives, or when Offline with their own lists.
func (c *Client) Verify(ctx context.Context, wanted []requirements.Collection, ignoreErrors bool) (outcome error) {
	for _, want := range wanted {
		err := c.verify(ctx, want)
		switch _, foreign := source.AsUnsupported(err); {
		case err == nil:
		case errors.Is(err, ErrModified):
			outcome = err
		case !ignoreErrors || foreign || ctx.Err() != nil:
			return diag.At(want.Pos, err)
		default:
			c.Warn.Warnf(diag.Pos{}, "Failed to verify collection '%s' but skipping due to --ignore-errors being set. Error: %v", want.Name, err)
		}
	}
	return outcome
}

func (c *Client) verify(ctx context.Context, want requirements.Collection) error {
	if want.Type != requirements.Galaxy {
		return diag.Errorf(diag.Pos{}, "A collection of the type '%s' cannot be verified.", want.Type).WithHelp("Name it as NAMESPACE.NAME, with --offline if no server has it.")
	}
	dir, found := c.Finder.CollectionDir(want.Name)
	if !found {
		return fmt.Errorf("Collection %s is not installed in any of the collection paths.", want.Name)
	} else if !exists(filepath.Join(dir, tree.ManifestName)) {
		return fmt.Errorf("Collection %s does not have a MANIFEST.json, so it was not installed from a built collection.", want.Name)
	}
	info, err := tree.ReadInfo(dir)
	if err != nil {
		return fmt.Errorf("Cannot verify %s: %w", dir, err)
	}
	c.say("Verifying '%s:%s'.\nInstalled collection found at '%s'", want.Name, info.Version, dir)
	read := func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) }
	agreement := "are internally consistent with its manifest"
	if !c.Offline {
		if !want.Range.Allows(info.Version) {
			c.say("%s has the version '%s' but is being compared to '%s'", want.Name, info.Version, want.Range)
			return ErrModified
		}
		e, err := c.Version(ctx, want, info.Version)
		if err != nil {
			return diag.Errorf(diag.Pos{}, "Cannot get %s:%s from a server: %w", want.Name, info.Version, err).WithHelp("--offline compares it with its own manifest.")
		}
		read, agreement = func(name string) ([]byte, error) { return tree.Member(ctx, c.Opener(e), name) }, "match the remote collection"
	}
	modified, err := c.modifiedIn(dir, read)
	if err != nil {
		return fmt.Errorf("Cannot verify %s: %w", dir, err)
	} else if len(modified) > 0 {
		c.say("Collection %s contains modified content in the following files:\n    %s", want.Name, strings.Join(modified, "\n    "))
		return ErrModified
	}
	c.say("Successfully verified that checksums for '%s:%s' %s.", want.Name, info.Version, agreement)
	return nil
}

// modifiedIn returns the names that differ from the two lists that read gives, and those that the lists lack.
func (c *Client) modifiedIn(dir string, read func(name string) ([]byte, error)) (modified []string, err error) {
	manifest, err := read(tree.ManifestName)
	if err != nil {
		return nil, err
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(manifest))
	c.say("MANIFEST.json hash: %s", sum)
	info, err := tree.ParseManifest(manifest)
	text, readErr := read(tree.FilesName)
	list, listErr := tree.ParseFiles(text)
	if err = cmp.Or(err, readErr, listErr); err != nil {
		return nil, err
	}
	differs := func(name, expected, found string) {
		if c.Verbosity > 0 {
			name += fmt.Sprintf("\n    Expected: %s\n    Found: %s", expected, found)
		}
		modified = append(modified, name)
	}
	known := map[string]string{".": "dir"}
	own := []tree.ListedFile{{Name: tree.ManifestName, Type: "file", Sum: sum}, {Name: tree.FilesName, Type: "file", Sum: info.FilesSum}}
	for _, f := range append(own, list.Files...) {
		if known[f.Name] = f.Type; f.Type != "file" {
			continue
		}
		if found, err := tree.FileSum(filepath.Join(dir, f.Name)); err != nil && f.Sum != "" {
			differs(f.Name, f.Sum, "None")
		} else if err == nil && found != f.Sum {
			differs(f.Name, f.Sum, found)
		}
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		if known[name] == "" && !strings.HasSuffix(name, ".pyc") && filepath.Base(name) != "__pycache__" {
			differs(name, "it does not exist", "it exists")
		}
		return err
	})
	return modified, err
}
