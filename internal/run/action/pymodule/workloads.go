package pymodule

import (
	"cmp"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/py/shellwords"
)

// The modules in this file name a cmdline.Mention: that of the command which they would run.

type composeArgs struct {
	dockerDaemon
	Program    string      `arg:"docker_cli"`
	Context    string      `arg:"cli_context"`
	Dir        string      `arg:"project_src" fetch:"names"`
	Files      []string    `arg:"files" fetch:"names"`
	EnvFiles   []string    `arg:"env_files" fetch:"names"`
	Profiles   []string    `arg:"profiles" fetch:"names"`
	Definition value.Value `arg:"definition" fetch:"names"`
}

func (a composeArgs) mention(p cmdline.Project) []module.Artifact {
	p.Files, p.EnvFiles, p.Profiles, p.Dir = nonEmpty(a.Files), nonEmpty(a.EnvFiles), nonEmpty(a.Profiles), "."
	m := cmdline.Mention{Verb: cmdline.Compose, Reference: "docker compose", Program: "docker", Project: &p}
	m.Executable, m.Socket, m.Dir, p.Services = cmp.Or(a.Program, "docker"), a.Host, a.Dir, nonEmpty(p.Services)
	if text := document(a.Definition); text != "" {
		// The module writes it to an empty folder.
		p.Files, p.Stdin.Text, m.Dir = []string{"-"}, text, "/dev/null"
	}
	if a.Context != "" {
		m.Obstacle = "cli_context, which may be another machine"
	}
	return []module.Artifact{m}
}

func nonEmpty(list []string) []string { return append([]string(nil), list...) }

// document returns an option that holds YAML, as text or as data.
func document(v value.Value) string {
	switch v := v.(type) {
	case *value.List:
		var all []string
		for _, item := range v.Items() {
			all = append(all, document(item))
		}
		return strings.Join(all, "\n---\n")
	case *value.Dict:
		text, _ := value.JSON(v, value.JSONOptions{}) // the module could not be sent one that is not JSON
		return text
	}
	text, _ := value.AsString(v)
	return text
}

type composeUpArgs struct {
	composeArgs
	State        string   `arg:"state" default:"present" fetch:"decides"`
	Pull         string   `arg:"pull" default:"policy" fetch:"decides"`
	Build        string   `arg:"build" default:"policy" fetch:"decides"`
	Services     []string `arg:"services" fetch:"names"`
	Dependencies bool     `arg:"dependencies" default:"true" fetch:"decides"`
}

// Artifacts knows that stopped containers are created too.
func (a composeUpArgs) Artifacts() []module.Artifact {
	if a.State != "present" && a.State != "stopped" {
		return nil
	}
	return a.mention(cmdline.Project{
		Services: a.Services, NoDeps: !a.Dependencies, Policy: strings.TrimPrefix(a.Pull, "policy"), Overridable: true,
		Builds: a.Build == "always", NeverBuilds: a.Build == "never",
	})
}

type composePullArgs struct {
	composeArgs
	Policy      string   `arg:"policy" default:"always" fetch:"decides"`
	Services    []string `arg:"services" fetch:"names"`
	IncludeDeps bool     `arg:"include_deps" fetch:"decides"`
}

func (a composePullArgs) Artifacts() []module.Artifact {
	return a.mention(cmdline.Project{Services: a.Services, NoDeps: !a.IncludeDeps, Policy: a.Policy, OnlyPulls: true, NeverBuilds: true, Overridable: true})
}

type composeRunArgs struct {
	composeArgs
	Service string `arg:"service" fetch:"names"`
	NoDeps  bool   `arg:"no_deps" fetch:"decides"`
	Build   bool   `arg:"build" fetch:"decides"`
}

func (a composeRunArgs) Artifacts() []module.Artifact {
	return a.mention(cmdline.Project{Services: []string{a.Service}, NoDeps: a.NoDeps, Builds: a.Build})
}

type podmanPlayArgs struct {
	Program   string      `arg:"executable" default:"podman"`
	File      string      `arg:"kube_file" fetch:"names"`
	Content   value.Value `arg:"kube_file_content" fetch:"names"`
	State     string      `arg:"state" fetch:"decides"`
	Build     bool        `arg:"build"`
	AuthFile  string      `arg:"authfile"`
	CertDir   string      `arg:"cert_dir"`
	Username  string      `arg:"username"`
	Password  string      `arg:"password,no_log"`
	TLSVerify bool        `arg:"tls_verify" default:"true"`
}

func (a podmanPlayArgs) Artifacts() []module.Artifact {
	if a.State == "absent" {
		return nil
	}
	manifests := &cmdline.Manifests{Sources: []cmdline.Source{{Name: cmp.Or(a.File, "-")}}, Podman: true}
	m := cmdline.Mention{Verb: cmdline.Apply, Reference: "podman kube play", Program: "podman", Manifests: manifests, Insecure: !a.TLSVerify}
	words, _ := shellwords.Split(a.Program) // one that does not split is not found either
	manifests.Stdin.Text, m.Executable, m.AuthFile = document(a.Content), cmp.Or(words...), a.AuthFile
	if a.Username != "" {
		m.Login = a.Username + ":" + a.Password
	}
	switch {
	case a.Build:
		return []module.Artifact{m, module.Unchecked{What: "build", Why: "it pulls the images that it starts from"}}
	case a.CertDir != "":
		m.Obstacle = "cert_dir, which is a folder on the host"
	case a.State == "quadlet":
		m.Obstacle = "its quadlet, for which systemd pulls later"
	}
	return []module.Artifact{m}
}

// ObjectArgs are the options of kubernetes.core.k8s. They are the artifact too, since the controller has some of the files.
type ObjectArgs struct {
	State      string      `arg:"state" default:"present" fetch:"decides"`
	Src        string      `arg:"src" fetch:"names"`
	Definition value.Value `arg:"resource_definition" alias:"definition,inline" fetch:"names"`
	Template   value.Value `arg:"template" fetch:"names"`
}

// Artifacts returns the arguments, if they apply any manifest.
func (a ObjectArgs) Artifacts() []module.Artifact {
	if a.State == "absent" || a.Src == "" && a.Inline() == "" && a.Templates() == nil {
		return nil
	}
	return []module.Artifact{a}
}

// Inline returns the definition as text.
func (a ObjectArgs) Inline() string { return document(a.Definition) }

// Templates returns for each template the arguments with which the template module would render it.
func (a ObjectArgs) Templates() (all []*value.Dict) {
	given := []value.Value{a.Template}
	if list, ok := a.Template.(*value.List); ok {
		given = list.Items()
	}
	for _, one := range given {
		if options, ok := one.(*value.Dict); ok {
			all = append(all, options.Copy().Set("src", value.String(options.Text("path"))))
		} else if path, _ := value.AsString(one); path != "" {
			all = append(all, value.NewDict().Set("src", value.String(path)))
		}
	}
	return all
}
