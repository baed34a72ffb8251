package parity

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/yaml"
)

// metadata describes a file's extended attributes, which hold its access lists and its SELinux label, and its flags.
func metadata(path string) (text string) {
	buffer := make([]byte, 4096)
	size, _ := unix.Llistxattr(path, buffer)
	for _, name := range slices.Sorted(strings.SplitSeq(string(buffer[:max(size, 0)]), "\x00")) {
		if size, err := unix.Lgetxattr(path, name, buffer); err == nil {
			text += fmt.Sprintf(" %s=%q", name, strings.TrimSuffix(string(buffer[:size]), "\x00"))
		}
	}
	flags, _ := fileops.InodeFlags(path)
	return text + " " + flags
}

// writer is a way in which a module writes the file d/f.repo, from the file src if it needs one.
type writer struct {
	Module string      `arg:"module,required"`
	Name   string      `arg:"name"`
	Args   *value.Dict `arg:"args,required"`
	// Takes lists the options that situations may add, and Except the situations in which muster differs on purpose.
	Takes  []string `arg:"takes"`
	Except []string `arg:"except"`
	// Lab writers need a program that only a lab host is sure to have.
	Lab bool `arg:"lab"`
	// These are a testCase's.
	State    string   `arg:"state"`
	Ignore   []string `arg:"ignore"`
	Restless bool     `arg:"restless"`
}

// metadataCases puts each writer of testdata/metadata in each situation whose options it takes.
func metadataCases(t *testing.T, places *strings.Replacer) map[string][]testCase {
	cases := map[string][]testCase{}
	// What they show depends on the kernel, so one system is enough.
	if kind := os.Getenv(hostKind); os.Geteuid() != 0 || kind != "" && kind != "selinux" {
		return cases
	}
	situations := readList[testCase](t, "testdata/metadata/situations.yml", places)
	for _, w := range readList[writer](t, "testdata/metadata/writers.yml", places) {
		for _, c := range situations {
			options := slices.Collect(maps.Keys(maps.Collect(c.Args.Fields())))
			if slices.Contains(w.Except, c.Name) || slices.ContainsFunc(options, func(o string) bool { return !slices.Contains(w.Takes, o) }) {
				continue
			}
			c.Name, c.Args = strings.TrimSpace("metadata "+w.Name)+" "+c.Name, w.Args.Copy().Update(c.Args)
			if w.Lab {
				c.Hosts, c.Helper = []string{"selinux"}, "selabel_lookup"
			}
			c.State, c.Ignore, c.Restless = w.State, w.Ignore, w.Restless
			cases[w.Module] = append(cases[w.Module], c)
		}
	}
	return cases
}

func readList[T any](t *testing.T, path string, places *strings.Replacer) []T {
	source, err := yaml.ReadSource(path)
	must(t, err)
	loaded, err := yaml.Load(source, yaml.Options{})
	must(t, err)
	items := value.MapStrings(loaded, func(s value.Str) value.Str { return s.Part(places.Replace(s.S)) }).(*value.List).Items()
	list := make([]T, len(items))
	for i, item := range items {
		must(t, module.Bind(path, item.(*value.Dict), &list[i]))
	}
	return list
}
