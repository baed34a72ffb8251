package artifacts

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"muster/internal/artifact"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/images"
	"muster/internal/run/action"
)

// Pull is an image that a task asks for, with its name parsed.
type Pull struct {
	images.Pull
	Reference registry.Reference
	// MayBeBuilt says that the host's image of that name may be one that it has made itself.
	MayBeBuilt bool
}

func (p Pull) runner() images.Runner { return images.Runner{Place: p.Place, Through: p.Through} }

// PullOf parses the name of an image that a module names.
func PullOf(named images.Pull) (Pull, error) {
	reference, err := registry.Parse(named.Name)
	return Pull{Pull: named, Reference: reference}, err
}

// isShortForPodman picks out a name without a registry, for which podman may search several.
func (p Pull) isShortForPodman() bool {
	return p.Place.Runtime == images.Podman && !strings.Contains(p.Name, p.Reference.Host())
}

func (p Pull) warnIfShort(t *action.Task) {
	if p.isShortForPodman() {
		t.Warnf("The short name %s is taken to mean %s. Write the registry to choose another.", p.Name, p.Reference)
	}
}

// Request returns what to fetch for a machine.
func (p Pull) Request(m Machine) (request artifact.ImageRequest, err error) {
	request = artifact.ImageRequest{Reference: p.Reference, Access: registry.Access{Username: p.Username, Password: p.Password, Insecure: p.Insecure}}
	if p.Platform == "" {
		request.Platform, err = m.Platform()
	} else {
		request.Platform, err = registry.Platform(p.Platform)
	}
	return request, err
}

// localName is what a runtime is to call the image. Docker can give a digest only to what it has pulled
// from the registry of that name, so there the digest becomes a tag.
func (p Pull) localName(runtime string) string {
	ref := p.Reference
	if ref.Digest != "" {
		if ref.Tag = ""; runtime == images.Docker {
			ref.Tag, ref.Digest = strings.Replace(ref.Digest, ":", "-", 1), ""
		}
	}
	return ref.String()
}

// pulled is what became of a Pull. In check mode, after is the same as before.
type pulled struct {
	before, after images.State
	// entry is empty when no registry was asked.
	entry   store.Entry
	changed bool
}

// puller brings one image to one host.
type puller struct {
	Pull
	t   *action.Task
	use artifact.Use
}

func (p *puller) inspect(ctx context.Context) (images.State, error) {
	names := []string{p.localName(images.Podman), p.localName(images.Docker)}
	if p.Place.Runtime == images.Podman {
		// podman may have a short name from any of the registries that it searches, or from a build.
		names = []string{p.Name}
	}
	return p.call(ctx, images.InspectName, images.InspectArgs{Runner: p.runner(), Names: slices.Compact(names)}, nil)
}

func (p *puller) call(ctx context.Context, name string, args any, inputs map[string]module.Input) (state images.State, err error) {
	result, err := callNative(ctx, p.t, name, value.From(args).(*value.Dict), inputs)
	if err != nil {
		return state, err
	}
	return state, module.BindKnown(result, &state)
}

func (p *puller) pull(ctx context.Context) (outcome pulled, err error) {
	if outcome.before, err = p.inspect(ctx); err != nil {
		return outcome, fmt.Errorf("cannot look for %s: %w", p.Reference, err)
	}
	outcome.after = outcome.before
	fetcher, present := p.t.Artifacts, outcome.before.ID != ""
	if present && !p.Always && p.Platform == "" && !fetcher.Pinned() {
		return outcome, nil
	}
	request, err := p.request(ctx)
	if err != nil {
		return outcome, err
	}
	suits := p.Platform == "" || strings.Split(request.Platform, "/")[1] == outcome.before.Architecture
	if present && !p.Always && suits && !fetcher.Locks(request.Ref()) {
		if p.t.Pins.Adds {
			p.record(ctx, request, outcome.before)
		}
		return outcome, nil
	}
	if outcome.entry, err = fetcher.Image(ctx, p.use, request); err != nil {
		return outcome, err
	}
	return outcome, p.update(ctx, request, &outcome)
}

// record adds an image that the host has to the lock file, unless no registry has it.
func (p *puller) record(ctx context.Context, request artifact.ImageRequest, present images.State) {
	fetcher, use := p.t.Artifacts, p.use
	use.OnlyLooks = p.MayBeBuilt
	entry, err := fetcher.Image(ctx, use, request)
	if err != nil || !p.MayBeBuilt {
		return
	}
	kept, _ := fetcher.Store() // it has just been used
	if manifest, err := kept.Manifest(entry.Digest); err == nil && slices.Contains([]string{manifest.Config.Digest, entry.Digest, entry.Index}, present.ID) {
		_, _ = fetcher.Image(ctx, p.use, request)
	} else {
		p.t.Warnf("%s is not locked, since the host has another image of that name than the registry. Pull it first if it is not the host's own.", p.Reference)
	}
}

func (p *puller) request(ctx context.Context) (request artifact.ImageRequest, err error) {
	var machine Machine
	if p.Platform == "" {
		if machine, err = MachineOf(ctx, p.t); err != nil {
			return request, err
		}
	}
	if request, err = p.Request(machine); err != nil || p.AuthFile == "" {
		return request, err
	}
	slurped, err := callNative(ctx, p.t, "ansible.builtin.slurp", value.NewDict().Set("src", value.String(p.AuthFile)), nil)
	if err != nil {
		return request, err
	}
	auths, err := base64.StdEncoding.DecodeString(slurped.Text("content"))
	request.Access.Auths = string(auths)
	return request, err
}

// needsIndex leaves the index out where it would add nothing, and where the runtime would ask for a twin, which
// muster has not fetched. containerd takes any name for the one manifest, but podman checks a digest.
func (p Pull) needsIndex(runtime string, hasTwin bool) bool {
	pinned := p.Reference.Digest != ""
	return runtime == images.Podman && (pinned || !hasTwin) || runtime == images.Containerd && pinned && !hasTwin
}

// update loads the resolved image, unless the host has it.
func (p *puller) update(ctx context.Context, request artifact.ImageRequest, outcome *pulled) error {
	fetcher, entry := p.t.Artifacts, outcome.entry
	kept, err := fetcher.Store()
	if err != nil {
		return err
	}
	manifest, err := kept.Manifest(entry.Digest)
	if err != nil {
		return &artifact.Error{Ref: entry.Ref, Err: err}
	}
	runtime := outcome.before.Runtime
	args := images.LoadArgs{
		Runner: p.runner(), Name: p.localName(runtime), Repository: p.Reference.Repository, Root: entry.Digest,
		IDs: []string{manifest.Config.Digest, entry.Digest},
	}
	digests := []string{entry.Digest}
	if entry.Index != "" {
		digests, args.IDs = append(digests, entry.Index), append(args.IDs, entry.Index)
		if p.needsIndex(runtime, registry.HasTwin(kept, entry.Index, entry.Digest)) {
			args.Root = entry.Index
		}
	}
	if outcome.changed = !slices.Contains(args.IDs, outcome.before.ID); !outcome.changed || p.t.Check {
		return nil
	}
	if err := fetcher.Layers(ctx, p.use, request, entry); err != nil {
		return err
	}
	if args.Platform, err = registry.OwnPlatform(kept, entry.Index, entry.Digest); err != nil {
		return &artifact.Error{Ref: entry.Ref, Err: err}
	}
	inputs := map[string]module.Input{}
	for _, digest := range digests {
		content, err := kept.Read(digest)
		if err != nil {
			return &artifact.Error{Ref: entry.Ref, Err: err}
		}
		inputs[digest] = module.Input{Data: content}
	}
	for _, blob := range manifest.Blobs() {
		inputs[blob.Digest] = module.Input{Open: func(context.Context) (io.ReadCloser, error) {
			content, err := fetcher.Send(p.use, entry, blob.Digest)
			// The image is named below.
			return content, errors.Unwrap(err)
		}}
	}
	if outcome.after, err = p.call(ctx, images.LoadName, args, inputs); err != nil {
		return fmt.Errorf("cannot load %s: %w", entry.Ref, err)
	}
	return nil
}
