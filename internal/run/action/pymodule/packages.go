package pymodule

import (
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/command"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileuse"
	"muster/internal/py/shellwords"
)

// PackageArgs are the options of the package managers that take a URL in place of a name.
type PackageArgs struct {
	Names         []string `arg:"name" alias:"pkg" fetch:"names"`
	State         string   `arg:"state" fetch:"decides"`
	ValidateCerts bool     `arg:"validate_certs" default:"true"`
}

// Removes reports whether the packages are to go.
func (a PackageArgs) Removes() bool { return a.State == "absent" || a.State == "removed" }

// Artifacts lists the packages that are given by their URL.
func (a PackageArgs) Artifacts() []module.Artifact {
	if a.Removes() {
		return nil
	}
	return download.AmongPackages("name", a.Names, a.ValidateCerts)
}

// Makes lists the packages that are to be installed.
func (a PackageArgs) Makes() []module.Thing {
	return module.Things(module.Package, module.When(!a.Removes(), a.Names...)...)
}

type repositoryArgs struct {
	State string `arg:"state"`
}

func (a repositoryArgs) Makes() []module.Thing { return module.NewRepository(a.State) }

type aptKeyArgs struct {
	URL           string      `arg:"url" fetch:"names"`
	ID            string      `arg:"id" fetch:"decides"`
	Keyring       module.Path `arg:"keyring" fetch:"decides"`
	Keyserver     string      `arg:"keyserver"`
	State         string      `arg:"state" default:"present" fetch:"decides"`
	ValidateCerts bool        `arg:"validate_certs" default:"true"`
}

// Artifacts knows that a key without an `id` is always downloaded, even for removal, to learn its ID.
func (a aptKeyArgs) Artifacts() []module.Artifact {
	if a.State == "absent" && a.ID != "" {
		return nil
	}
	if a.Keyserver != "" {
		return []module.Artifact{module.Unchecked{What: "key", Why: "muster cannot ask a key server"}}
	}
	file := download.File{Request: download.Get(a.URL, a.ValidateCerts), Lenient: true}
	if a.ID != "" {
		file.Unless.Succeeds = a.findKey()
	}
	return download.IfURL("url", file)
}

// findKey returns the command that looks for the key in the keyring. Only the last 16 digits of an ID count.
func (a aptKeyArgs) findKey() string {
	id := strings.TrimPrefix(strings.ToUpper(a.ID), "0X")
	list := append([]string{"apt-key"}, module.When(a.Keyring != "", "--keyring", string(a.Keyring))...)
	return shellwords.Join(list) + " adv --list-public-keys --with-colons | grep -qF -- " + shellwords.Quote(id[max(len(id)-16, 0):]+":")
}

type expectArgs struct {
	Command string `arg:"command"`
}

func (a expectArgs) Artifacts() []module.Artifact {
	return []module.Artifact{command.Script{Text: a.Command}}
}

type mavenArgs struct {
	Dest string `arg:"dest"`
}

func (a mavenArgs) Files() fileuse.Use { return fileuse.Use{Kind: fileuse.Checkout, Dest: a.Dest} }
