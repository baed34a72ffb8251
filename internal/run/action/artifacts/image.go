package artifacts

import (
	"context"
	"fmt"
	"reflect"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/host/module/images"
	"muster/internal/run/action"
)

// imageArgs are the options of muster.builtin.image.
type imageArgs struct {
	Name     string `arg:"name,required" alias:"reference" fetch:"names"`
	Policy   string `arg:"pull" default:"missing" oneof:"missing,always,never" fetch:"decides"`
	Platform string `arg:"platform" fetch:"names"`
	images.Place

	Username      string `arg:"username"`
	Password      string `arg:"password,no_log"`
	ValidateCerts bool   `arg:"validate_certs" default:"true"`
}

type imageResult struct {
	Changed bool `key:"changed"`
	images.State
	// These two are known only when the registry or the store was asked.
	Digest   string `key:"digest,omitempty"`
	Platform string `key:"platform,omitempty"`
}

func (a imageArgs) pull() images.Pull {
	return images.Pull{
		Name: a.Name, Platform: a.Platform, Always: a.Policy == "always", Place: a.Place,
		Username: a.Username, Password: a.Password, Insecure: !a.ValidateCerts,
	}
}

func (a imageArgs) Artifacts() []module.Artifact {
	if a.Name == "" || a.Policy == "never" {
		return nil
	}
	return []module.Artifact{a.pull()}
}

func (a imageArgs) Files() fileuse.Use { return fileuse.Use{Kind: fileuse.Checkout, Dest: a.Name} }

// Image is muster.builtin.image.
func Image() action.Action {
	traits := module.Traits{Delivery: module.ByMuster, Args: reflect.TypeFor[imageArgs]()}
	return action.Action{Traits: action.Traits{Traits: traits}, Run: runImage}
}

func runImage(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a imageArgs
	err := t.Bind(&a)
	if err != nil {
		return nil, err
	}
	p := puller{t: t}
	if p.Pull, err = PullOf(a.pull()); err != nil {
		return nil, err
	}
	p.Name = p.Reference.String()
	if p.use, err = ownUse(t); err != nil {
		return nil, err
	}
	var outcome pulled
	if a.Policy != "never" {
		outcome, err = p.pull(ctx)
	} else if outcome.after, err = p.inspect(ctx); err == nil && outcome.after.ID == "" {
		err = fmt.Errorf("%s does not have %s, and pull is never", outcome.after.Runtime, p.Reference)
	}
	if err != nil {
		return nil, err
	}
	return value.From(imageResult{outcome.changed, outcome.after, outcome.entry.Digest, outcome.entry.Platform}).(*value.Dict), nil
}
