package pymodule

import (
	"cmp"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/host/module/images"
)

type dockerDaemon struct {
	Host string `arg:"docker_host" alias:"docker_url"`
}

func (d dockerDaemon) pull(name, platform string, always bool) []module.Artifact {
	pull := images.Pull{Name: name, Platform: platform, Always: always, Place: images.Place{Runtime: images.Docker, Socket: d.Host}}
	if d.Host != "" && !strings.HasPrefix(d.Host, "unix:") {
		pull.Obstacle = "docker_host, which may be another machine"
	}
	return fromRegistry(pull)
}

type dockerImageArgs struct {
	namedImage
	dockerDaemon
	State       string      `arg:"state" default:"present" fetch:"decides"`
	Source      string      `arg:"source" oneof:"pull,build,load,local" fetch:"decides"`
	ForceSource bool        `arg:"force_source"`
	Pull        *value.Dict `arg:"pull" fetch:"decides"`
	Repository  string      `arg:"repository"`
	Push        bool        `arg:"push"`
	ArchivePath string      `arg:"archive_path"`
}

func (a dockerImageArgs) Artifacts() (artifacts []module.Artifact) {
	name := a.tagged()
	switch {
	case a.State == "absent":
		return nil
	case a.Source == "pull":
		artifacts = a.pull(name, a.Pull.Text("platform"), a.ForceSource)
	case a.Source == "build":
		artifacts = built(name)
	case a.Source == "load":
		artifacts = append(artifacts, images.Made{Name: name})
	}
	if a.Repository != "" {
		name = images.Tagged(a.Repository, a.Tag)
		artifacts = append(artifacts, images.Made{Name: name})
	}
	if a.Push {
		artifacts = append(artifacts, images.Made{Name: name, Pushed: true})
	}
	return artifacts
}

func (a dockerImageArgs) Files() fileuse.Use {
	return a.pulled(a.State == "present" && cmp.Or(a.Source, "pull") == "pull" && !a.Push && a.Repository+a.ArchivePath == "")
}

type dockerPullArgs struct {
	namedImage
	dockerDaemon
	Platform string `arg:"platform" fetch:"names"`
	Policy   string `arg:"pull" default:"always" fetch:"decides"`
}

func (a dockerPullArgs) Artifacts() []module.Artifact {
	return a.pull(a.tagged(), a.Platform, a.Policy != "not_present")
}

func (a dockerPullArgs) Files() fileuse.Use { return a.pulled(true) }

type dockerContainerArgs struct {
	dockerDaemon
	Image    string      `arg:"image" fetch:"names"`
	Platform string      `arg:"platform" fetch:"names"`
	State    string      `arg:"state" fetch:"decides"`
	Pull     value.Value `arg:"pull" fetch:"decides"`
}

func (a dockerContainerArgs) Artifacts() []module.Artifact {
	when := policy(a.Pull)
	if a.State == "absent" || when == "never" {
		return nil
	}
	return toRun(a.pull(namedImage{Name: a.Image}.tagged(), a.Platform, when == "always" || when == "true"))
}

// toRun marks the pulls of a task that makes a container.
func toRun(named []module.Artifact) []module.Artifact {
	for i := range named {
		if pull, ok := named[i].(images.Pull); ok {
			pull.Runs = true
			named[i] = pull
		}
	}
	return named
}

type dockerBuildArgs struct{ namedImage }

func (a dockerBuildArgs) Artifacts() []module.Artifact {
	return []module.Artifact{images.Made{Name: a.tagged()}}
}

type dockerPushArgs struct{ namedImage }

func (a dockerPushArgs) Artifacts() []module.Artifact {
	return []module.Artifact{images.Made{Name: a.tagged(), Pushed: true}}
}

type dockerTagArgs struct {
	Repositories []string `arg:"repository"`
	Tag          string   `arg:"tag"`
}

func (a dockerTagArgs) Artifacts() []module.Artifact { return taggedAs(a.Repositories, a.Tag) }
