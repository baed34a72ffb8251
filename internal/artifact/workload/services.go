package workload

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"muster/internal/artifact/cmdline"
	"muster/internal/host/module"
)

// service is what decides the image of one.
type service struct {
	image, platform, policy string
	builds                  bool
	profiles, needs         []string
}

// composeFile is the part of one that is read. Many keys have a short and a long form, and any may be tagged !reset.
type composeFile struct {
	Include  []yaml.Node
	Services map[string]yaml.Node
}

type writtenService struct {
	Image, Platform, Build, Extends, Profiles, Links yaml.Node

	Policy      yaml.Node `yaml:"pull_policy"`
	DependsOn   yaml.Node `yaml:"depends_on"`
	VolumesFrom yaml.Node `yaml:"volumes_from"`
	NetworkMode yaml.Node `yaml:"network_mode"`
}

// maxFiles ends a circle of `include` or `extends`.
const maxFiles = 500

type loader struct {
	files Files
	read  int
}

func (l *loader) parse(file string) (all []composeFile, err error) {
	if l.read++; l.read > maxFiles {
		return nil, fmt.Errorf("%s includes or extends itself", shown(file))
	} else if strings.Contains(file, "://") || strings.HasPrefix(file, "git@") {
		return nil, fmt.Errorf("Compose itself fetches %s", file)
	}
	nodes, err := documents(l.files, file)
	for _, node := range nodes {
		var written composeFile
		if err := node.Decode(&written); err != nil {
			return nil, undecodable(file, node, err)
		}
		all = append(all, written)
	}
	return all, err
}

func undecodable(name string, node *yaml.Node, err error) error {
	if hasHole(node.Value) || slices.ContainsFunc(node.Content, func(part *yaml.Node) bool { return hasHole(part.Value) }) {
		return unreadable(name, []byte(module.Hole), err)
	}
	return unreadable(name, nil, err)
}

// project merges some files, whose paths are relative to the folder home.
func (l *loader) project(paths []string, home string, vars variables) (map[string]service, error) {
	services := map[string]service{}
	for _, file := range paths {
		all, err := l.parse(file)
		if err != nil {
			return nil, err
		}
		for _, written := range all {
			for _, entry := range written.Include {
				included, err := l.include(entry, home, vars)
				if err != nil {
					return nil, err
				}
				maps.Copy(services, included)
			}
			for name, s := range written.Services {
				if s.Tag == "!reset" || s.Tag == "!override" {
					delete(services, name)
				}
				if services[name], err = l.merge(services[name], written, name, home, vars); err != nil {
					return nil, fmt.Errorf("in the service %s of %s, %w", name, shown(file), err)
				}
			}
		}
	}
	return services, nil
}

func (l *loader) include(entry yaml.Node, dir string, vars variables) (map[string]service, error) {
	var long struct {
		Path    yaml.Node
		Dir     yaml.Node `yaml:"project_directory"`
		EnvFile yaml.Node `yaml:"env_file"`
	}
	if entry.Decode(&long) != nil {
		long.Path = entry
	}
	r := &reading{vars: vars}
	paths, envFiles, home := within(dir, r.list(long.Path)), within(dir, r.list(long.EnvFile)), r.text(long.Dir)
	if r.err != nil || paths == nil {
		return nil, cmp.Or(r.err, errors.New("an include has no path"))
	}
	if home == "" {
		home = path.Dir(paths[0])
	} else {
		home = cmdline.Within(dir, home)
	}
	own, err := l.variables(envFiles, home, vars)
	if err != nil {
		return nil, err
	}
	return l.project(paths, home, own)
}

// merge lays a file's service, after the one that it extends, over what earlier files have said.
func (l *loader) merge(s service, file composeFile, name, dir string, vars variables) (_ service, err error) {
	var written writtenService
	node, r := file.Services[name], &reading{vars: vars}
	if err := node.Decode(&written); err != nil && node.Tag != "!reset" {
		return s, undecodable("it", &node, err)
	}
	if !written.Extends.IsZero() {
		if s, err = l.extend(s, file, written.Extends, dir, vars); err != nil {
			return s, err
		}
	}
	for field, node := range map[*string]yaml.Node{&s.image: written.Image, &s.platform: written.Platform, &s.policy: written.Policy} {
		if !node.IsZero() {
			*field = r.text(node)
		}
	}
	if !written.Build.IsZero() {
		s.builds = written.Build.Tag != "!reset"
	}
	if written.Profiles.Tag == "!reset" || written.Profiles.Tag == "!override" {
		s.profiles = nil
	}
	s.profiles, s.needs = slices.Concat(s.profiles, r.list(written.Profiles)), slices.Concat(s.needs, r.list(written.DependsOn))
	for _, link := range slices.Concat(r.list(written.Links), r.list(written.VolumesFrom), r.list(written.NetworkMode)) {
		other, _, _ := strings.Cut(strings.TrimPrefix(link, "service:"), ":")
		s.needs = append(s.needs, other)
	}
	return s, r.err
}

func (l *loader) extend(s service, file composeFile, extends yaml.Node, dir string, vars variables) (service, error) {
	var long struct{ Service, File yaml.Node }
	if extends.Decode(&long) != nil {
		long.Service = extends
	}
	r := &reading{vars: vars}
	name, other := r.text(long.Service), r.text(long.File)
	if l.read++; r.err != nil || l.read > maxFiles {
		return s, cmp.Or(r.err, errors.New("a service extends itself"))
	}
	if other != "" {
		other = cmdline.Within(dir, other)
		all, err := l.parse(other)
		if err != nil || all == nil {
			return s, err
		}
		file, dir = all[0], path.Dir(other)
	}
	return l.merge(s, file, name, dir, vars)
}

// reading expands the variables in values, and keeps the first error.
type reading struct {
	vars variables
	err  error
}

func (r *reading) text(node yaml.Node) string {
	if node = *resolved(&node); node.Tag == "!reset" || node.ShortTag() == "!!null" {
		return ""
	}
	text, err := r.vars.expand(node.Value)
	r.err = cmp.Or(r.err, err)
	return strings.TrimSpace(text)
}

// list returns the items of a list, the keys of a mapping, or a lone text.
func (r *reading) list(node yaml.Node) (texts []string) {
	node = *resolved(&node)
	for i, item := range node.Content {
		if node.Tag != "!reset" && (node.Kind == yaml.SequenceNode || i%2 == 0) {
			texts = append(texts, r.text(*item))
		}
	}
	if text := r.text(node); text != "" {
		return []string{text}
	}
	return texts
}

func resolved(node *yaml.Node) *yaml.Node {
	if node != nil && node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
