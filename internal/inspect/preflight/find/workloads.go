package find

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/images"
	"muster/internal/run/action/artifacts"
	"muster/internal/run/action/pymodule"
)

// moduleWorkload lists the images of a module that applies Compose files or manifests.
func (s *search) moduleWorkload(m cmdline.Mention) {
	m.Env = s.task.Env
	m.Obstacle = artifacts.CommandObstacle(m, false)
	s.workload(m, command.Line{})
}

func (s *search) objects(a pymodule.ObjectArgs) {
	m, err := artifacts.ObjectsMention(s.task, a, s.task.Eval)
	if err != nil {
		s.gap("images", nil, err)
		return
	}
	s.moduleWorkload(m)
}

// workload lists the images that the files of a command name.
func (s *search) workload(m cmdline.Mention, line command.Line) {
	for _, source := range artifacts.SourceDownloads(m) {
		before := len(s.wants)
		s.commandDownload(source, line)
		for _, w := range s.wants[before:] {
			w.Unlockable = w.Unlockable || s.predatesLock(w.Ref)
		}
	}
	s.through = m.Through
	files := s.futureFiles()
	found, err := artifacts.ReadWorkload(m, string(line.Unless.Dir), files)
	if err != nil {
		s.gap("images", nil, fmt.Errorf("muster cannot tell what %s pulls: %w", m.Reference, err))
	}
	for _, kind := range found.Opaque {
		s.gap("images", nil, fmt.Errorf("muster cannot tell what the cluster pulls for a %s", shown(kind)))
	}
	for _, service := range slices.Sorted(maps.Keys(found.Built)) {
		s.builds(service)
		w := s.unserved("images", "its service "+shown(service)+", which Compose builds", line.Unless)
		if w.Tolerated = w.Tolerated || m.Tolerated; m.Conditional || !m.Project.Builds {
			// It is built only if the host lacks it.
			w.Condition = cmp.Or(w.Condition, new(s.itself()))
		}
		if name := found.Built[service]; name != "" {
			s.noteMade(images.Made{Name: name})
		}
	}
	platforms, obstacle := []string{""}, ""
	if artifacts.ForCluster(m) && found.Images != nil {
		platforms, obstacle = s.nodePlatforms()
	}
	for _, image := range found.Images {
		for _, platform := range platforms {
			pull := image.Pull
			pull.Platform, pull.Obstacle = cmp.Or(platform, pull.Platform), cmp.Or(pull.Obstacle, obstacle)
			w := s.image(pull, image.Invalid, line.Unless)
			if w.Condition = cmp.Or(w.Condition, *files.condition); image.Buildable {
				w.Tolerated = true
				if !m.Project.NeverBuilds && !s.task.Artifacts.Locks(w.Ref) {
					s.builds(pull.Name + ", unless that can be pulled,")
				}
			}
		}
	}
}

func (s *search) builds(what string) {
	s.gap("build", nil, fmt.Errorf("Compose builds %s and pulls the images that it starts from", shown(what)))
}

// nodePlatforms returns the platforms of the hosts that get the images of a manifest, and why none does, if so.
func (s *search) nodePlatforms() (platforms []string, obstacle string) {
	nodes, named, err := s.finder.cluster.Nodes(s.ctx, s.task)
	if err != nil {
		s.gap("nodes", nil, err)
	}
	// The run may yet make nodes of the hosts, so their platforms are locked for.
	all := named || !slices.ContainsFunc(nodes, artifacts.Node.IsNode)
	if all && !named || len(nodes) == 0 {
		obstacle = "its cluster, since no host of the play runs a kubelet yet; set " + artifacts.NodesVariable + " to the hosts that will"
	}
	for _, node := range nodes {
		if s.finder.assumed != nil {
			node.Machine = *s.finder.assumed
		} else if node.Err != nil {
			s.gap("nodes", nil, node.Err)
			continue
		}
		if platform, err := node.Machine.Platform(); err == nil && (all || node.IsNode()) && !slices.Contains(platforms, platform) {
			platforms = append(platforms, platform)
		}
	}
	if platforms == nil {
		platforms = []string{""}
	}
	return platforms, obstacle
}

// downloadedScripts reads, for a lock file, the scripts that a command downloads and runs.
func (s *search) downloadedScripts(mentions []cmdline.Mention, line command.Line) {
	var addresses []string
	hooked := false
	for _, m := range mentions {
		if m.Verb == cmdline.Interpret {
			hooked = hooked || artifacts.CommandObstacle(m, s.isAsync()) == ""
		}
		if (m.Run || m.Verb == cmdline.Interpret && m.Reference != "") && !slices.Contains(addresses, m.Reference) {
			addresses = append(addresses, m.Reference)
		}
	}
	for _, address := range addresses {
		text, err := s.fetch(address)
		if err != nil {
			continue // its want is in doubt already
		}
		for _, m := range cmdline.Script(strings.ReplaceAll(string(text), module.Hole, ""), s.task.Env) {
			// Only the PATH leads to the hooks.
			if !hooked || m.Verb != cmdline.Download || m.Through != nil || m.Executable != m.Program {
				m.Obstacle = cmp.Or(m.Obstacle, "the downloaded script that runs it")
			}
			if m.Saved = m.Verb == cmdline.Download && !m.Discarded; mayFetch(m) {
				s.mention(m, line)
			}
		}
	}
}
