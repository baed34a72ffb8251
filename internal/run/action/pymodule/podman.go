package pymodule

import (
	"cmp"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/host/module/images"
	"muster/internal/py/shellwords"
)

// podmanPull holds the options of podman_image and podman_container that bear on a pull.
type podmanPull struct {
	State  string      `arg:"state" default:"present" fetch:"decides"`
	Policy value.Value `arg:"pull" fetch:"decides"`

	Platform string `arg:"platform" fetch:"names"`
	OS       string `arg:"os" default:"linux"`
	Arch     string `arg:"arch" fetch:"names"`
	Variant  string `arg:"variant"`

	Executable    string `arg:"executable"`
	Username      string `arg:"username"`
	Password      string `arg:"password"`
	AuthFile      string `arg:"auth_file" alias:"authfile"`
	ValidateCerts bool   `arg:"validate_certs" alias:"tlsverify,tls_verify" default:"true"`
	CertDir       string `arg:"ca_cert_dir"`
	ExtraArgs     string `arg:"pull_extra_args"`
	DecryptionKey string `arg:"decryption_key"`
}

func (a podmanPull) pull(name string, always bool) []module.Artifact {
	pull := images.Pull{
		Name: name, Platform: a.Platform, Always: always, AuthFile: a.AuthFile,
		Username: a.Username, Password: a.Password, Insecure: !a.ValidateCerts,
		Place: images.Place{Runtime: images.Podman, Executable: shellwords.Quote(cmp.Or(a.Executable, "podman"))},
	}
	if a.Arch != "" {
		pull.Platform = strings.TrimSuffix(a.OS+"/"+a.Arch+"/"+a.Variant, "/")
	}
	switch {
	case a.ExtraArgs != "":
		pull.Obstacle = "pull_extra_args"
	case a.CertDir != "":
		pull.Obstacle = "ca_cert_dir, which is a folder on the host"
	case a.DecryptionKey != "":
		pull.Obstacle = "decryption_key, which is a file on the host"
	}
	return fromRegistry(pull)
}

type podmanImageArgs struct {
	namedImage
	podmanPull
	Force bool        `arg:"force"`
	Push  bool        `arg:"push"`
	Path  module.Path `arg:"path" fetch:"decides"`
	Build *value.Dict `arg:"build" alias:"build_args,buildargs"`
}

// builds knows that a Containerfile may be given by its folder, by its path or as text.
func (a podmanImageArgs) builds() bool {
	return a.State == "build" || a.Path != "" || a.Build.Text("file")+a.Build.Text("container_file") != ""
}

func (a podmanImageArgs) Artifacts() (artifacts []module.Artifact) {
	switch {
	case a.State == "absent":
		return nil
	case a.builds():
		artifacts = built(a.tagged())
	case a.State == "present" && policy(a.Policy) != "false":
		artifacts = a.pull(a.tagged(), a.Force)
	}
	if a.Push {
		artifacts = append(artifacts, images.Made{Name: a.tagged(), Pushed: true})
	}
	return artifacts
}

func (a podmanImageArgs) Files() fileuse.Use {
	return a.pulled(a.State == "present" && a.Path == "" && a.Build == nil && !a.Push)
}

type podmanContainerArgs struct {
	Image string `arg:"image" fetch:"names"`
	podmanPull
	RootFS bool `arg:"rootfs" fetch:"decides"`
}

func (a podmanContainerArgs) Artifacts() []module.Artifact {
	when := policy(a.Policy)
	if a.RootFS || a.State == "absent" || a.State == "quadlet" || when == "never" {
		return nil
	}
	return toRun(a.pull(a.Image, when == "always" || when == "newer"))
}

type podmanTagArgs struct {
	Names []string `arg:"target_names"`
}

func (a podmanTagArgs) Artifacts() []module.Artifact { return taggedAs(a.Names, "") }
