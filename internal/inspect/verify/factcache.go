package verify

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/fqcn"
	"muster/internal/session"
)

// nextOptions gives a run its own copy of a fact cache that is a folder. Else one engine would use the facts of the other.
func (v *verification) nextOptions() (session.Options, error) {
	v.runs++
	options, cache := v.options, v.Config.FactCachingConnection
	if !isFolderCache(v.Config.FactCaching) || cache == "" {
		return options, nil
	}
	own := filepath.Join(v.dir, "facts-"+strconv.Itoa(v.runs))
	options.Process.Variables = append(slices.Clip(options.Process.Variables), "ANSIBLE_CACHE_PLUGIN_CONNECTION="+own)
	if err := copyCache(cache, own, v.holdsFacts); err != nil {
		return options, fmt.Errorf("cannot copy the fact cache %s: %w", cache, err)
	}
	return options, nil
}

func isFolderCache(plugin string) bool {
	name := fqcn.Last(plugin)
	return name == "jsonfile" || name == "yaml" || name == "pickle"
}

// holdsFacts picks the cache's own files, since its folder may be a shared one such as /tmp.
// Since ansible-core 2.19, the version of the format comes before the host's name.
func (v *verification) holdsFacts(file string) bool {
	name, own := strings.CutPrefix(file, v.Config.FactCachingPrefix)
	_, unversioned, _ := strings.Cut(name, "_")
	return own && (v.hosts[name] || v.hosts[unversioned])
}

// copyCache keeps the files' times, by which facts expire.
func copyCache(from, to string, wanted func(file string) bool) error {
	entries, err := os.ReadDir(from)
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err := os.Mkdir(to, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || !info.Mode().IsRegular() || !wanted(entry.Name()) {
			continue
		}
		data, err := os.ReadFile(filepath.Join(from, entry.Name()))
		path := filepath.Join(to, entry.Name())
		if err := errors.Join(err, os.WriteFile(path, data, 0o600), os.Chtimes(path, info.ModTime(), info.ModTime())); err != nil {
			return err
		}
	}
	return nil
}
