package workload

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
)

// Composition is what a Compose command needs.
type Composition struct {
	Images []Image
	// Built holds the image of each service that is built, by the service's name. It is empty for one that has no name for it.
	Built map[string]string
}

// Compose reads a project. dir is where its command runs, and env holds that command's variables as NAME=value.
func Compose(files Files, p cmdline.Project, dir string, env []string) (Composition, error) {
	given := variables{}
	for _, entry := range env {
		name, content, _ := strings.Cut(entry, "=")
		given[name] = content
	}
	l := &loader{files: files}
	paths, home, vars, err := l.locate(p, dir, given)
	if err != nil {
		return Composition{}, err
	}
	services, err := l.project(paths, home, vars)
	if err != nil {
		return Composition{}, err
	}
	if p.Profiles == nil {
		p.Profiles = strings.Split(strings.ReplaceAll(vars["COMPOSE_PROFILES"], " ", ""), ",")
	}
	needed := Composition{Built: map[string]string{}}
	for _, name := range chosen(services, p) {
		needed.add(name, services[name], p, vars["DOCKER_DEFAULT_PLATFORM"])
	}
	return needed, nil
}

func (c *Composition) add(name string, s service, p cmdline.Project, platform string) {
	policy := cmp.Or(s.policy, "missing")
	if p.Policy != "" && (!p.OnlyPulls || policy != "never" && policy != "build") {
		policy = p.Policy
	}
	builds := s.builds && !p.NeverBuilds
	switch {
	case builds && (p.Builds || s.image == "" || policy == "build" || policy == "never"):
		c.Built[name] = s.image
	case s.image != "" && policy != "never" && policy != "build":
		image := Image{Name: s.image, Platform: cmp.Or(s.platform, platform), Always: policy != "missing" && policy != "if_not_present", Buildable: s.builds}
		if !slices.Contains(c.Images, image) {
			c.Images = append(c.Images, image)
		}
	}
}

// chosen returns the services that a command names or its profiles enable, with those that they need.
func chosen(services map[string]service, p cmdline.Project) []string {
	names := slices.Clone(p.Services)
	if names == nil || slices.ContainsFunc(names, hasHole) {
		active := func(profile string) bool {
			return hasHole(profile) || slices.ContainsFunc(p.Profiles, func(on string) bool { return on == profile || on == "*" || hasHole(on) })
		}
		names = slices.DeleteFunc(slices.Collect(maps.Keys(services)), func(name string) bool {
			return len(services[name].profiles) > 0 && !slices.ContainsFunc(services[name].profiles, active)
		})
	}
	for i := 0; i < len(names) && !p.NoDeps; i++ {
		for _, other := range services[names[i]].needs {
			if !slices.Contains(names, other) {
				names = append(names, other)
			}
		}
	}
	slices.Sort(names)
	return names
}

// locate returns a project's files, its folder and its variables.
func (l *loader) locate(p cmdline.Project, dir string, given variables) (paths []string, home string, vars variables, err error) {
	home = cmdline.Within(dir, p.Dir)
	envFiles := within(dir, p.EnvFiles)
	if paths = within(dir, p.Files); paths == nil {
		if vars, err = l.variables(envFiles, home, given); err != nil {
			return nil, "", nil, err
		}
		if listed := vars["COMPOSE_FILE"]; listed != "" {
			paths, given = within(dir, strings.Split(listed, cmp.Or(vars["COMPOSE_PATH_SEPARATOR"], ":"))), vars
		} else if paths, err = l.search(home); err != nil {
			return nil, "", nil, err
		}
	}
	if p.Dir == "" && paths[0] != Stdin {
		home = path.Dir(paths[0])
	}
	vars, err = l.variables(envFiles, home, given)
	return paths, home, vars, err
}

func within(dir string, names []string) (paths []string) {
	for _, name := range names {
		if name != Stdin && !strings.Contains(name, "://") {
			name = cmdline.Within(dir, name)
		}
		paths = append(paths, name)
	}
	return paths
}

// variables reads the env files, or else the .env in a folder.
func (l *loader) variables(envFiles []string, dir string, given variables) (variables, error) {
	vars, paths := maps.Clone(given), envFiles
	if paths == nil {
		paths = []string{path.Join(dir, ".env")}
	}
	for _, file := range paths {
		text, err := readText(l.files, file)
		if err != nil && (envFiles != nil || !isAbsent(err)) {
			return nil, err
		}
		vars.readEnv(string(text), given)
	}
	return vars, nil
}

// maxParents bounds the search upwards from a folder whose depth is not known.
const maxParents = 4

// search finds the file that has one of the usual names, in a folder or above it, and the one that overrides it.
func (l *loader) search(start string) ([]string, error) {
	for dir := cmp.Or(start, "."); strings.Count(dir, "..") <= maxParents; dir = path.Join(dir, "..") {
		names, err := l.files.List(dir, false)
		if err != nil && !isAbsent(err) {
			return nil, err
		}
		var found []string
		for _, usual := range []string{
			"compose.yaml compose.yml docker-compose.yml docker-compose.yaml container-compose.yml container-compose.yaml",
			"compose.override.yml compose.override.yaml docker-compose.override.yml docker-compose.override.yaml",
		} {
			candidates := strings.Fields(usual)
			at := slices.IndexFunc(candidates, func(name string) bool { return slices.Contains(names, name) })
			if at < 0 {
				break
			}
			found = append(found, path.Join(dir, candidates[at]))
		}
		if found != nil {
			return found, nil
		} else if dir == "/" || err != nil {
			break
		}
	}
	return nil, fmt.Errorf("there is no Compose file in %s: %w", cmp.Or(start, "its folder"), fs.ErrNotExist)
}
