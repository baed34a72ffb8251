package pymodule

import (
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/host/module/images"
)

// namedImage holds the options by which most modules name an image.
type namedImage struct {
	Name string `arg:"name" fetch:"names"`
	Tag  string `arg:"tag" fetch:"names"`
}

func (a namedImage) tagged() string {
	if a.Name == "" {
		return ""
	}
	return images.Tagged(a.Name, a.Tag)
}

// pulled is the use of a call that does nothing but pull the image.
func (a namedImage) pulled(onlyPulls bool) fileuse.Use {
	if !onlyPulls {
		return fileuse.Use{Undeclared: true}
	}
	return fileuse.Use{Kind: fileuse.Checkout, Dest: a.Name + ":" + a.Tag}
}

// fromRegistry lists a pull, unless its name is not one that a registry could have.
func fromRegistry(pull images.Pull) []module.Artifact {
	if pull.Name == "" || images.IsLocalName(pull.Name) {
		return nil
	}
	return []module.Artifact{pull}
}

func built(name string) []module.Artifact {
	return []module.Artifact{
		images.Made{Name: name},
		module.Unchecked{What: "build", Why: "muster cannot tell which images the build starts from"},
	}
}

// taggedAs lists the new names of an image.
func taggedAs(names []string, tag string) (made []module.Artifact) {
	for _, name := range names {
		made = append(made, images.Made{Name: images.Tagged(name, tag)})
	}
	return made
}

// policy returns a `pull` option as a word, with "true" and "false" for every spelling of those.
func policy(pull value.Value) string {
	if on, isFlag := value.ParseBool(pull); isFlag {
		pull = value.Bool(on)
	} else if value.IsNone(pull) {
		return ""
	}
	return strings.ToLower(value.Text(pull))
}

// loadArgs are for the modules that load an archive, whose images are not known.
type loadArgs struct{}

func (loadArgs) Artifacts() []module.Artifact { return []module.Artifact{images.Made{}} }
