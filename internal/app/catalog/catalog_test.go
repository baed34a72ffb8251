package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	ggcr "github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"muster/internal/app/spec"
	"muster/internal/artifact/registry"
	"muster/internal/artifact/store"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got error %v, want %q", err, part)
	}
}

// open gives each caller a store of its own, as another machine has.
func open(t *testing.T, location string) *Catalog {
	cache := must(store.Open(t.TempDir()))
	t.Cleanup(cache.Close)
	return must(New(location, cache, &registry.Client{Access: registry.Access{Insecure: true}}))
}

func inBothPlaces(t *testing.T, test func(t *testing.T, location string)) {
	t.Run("layout", func(t *testing.T) { test(t, t.TempDir()) })
	t.Run("registry", func(t *testing.T) {
		server := httptest.NewServer(ggcr.New(ggcr.Logger(log.New(io.Discard, "", 0))))
		defer server.Close()
		test(t, strings.TrimPrefix(server.URL, "http://")+"/apps")
	})
}

// folder takes paths and contents in turn.
func folder(t *testing.T, files ...string) *spec.Folder {
	dir := t.TempDir()
	must(0, spec.Init(dir, "web"))
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		must(0, errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(files[i+1]), 0o666)))
	}
	return must(spec.OpenFolder(dir))
}

func channels(texts ...string) (all []spec.Channel) {
	for _, text := range texts {
		all = append(all, must(spec.ParseChannel(text)))
	}
	return all
}

func publish(t *testing.T, c *Catalog, version string, release ...string) Revision {
	t.Helper()
	_, revision, err := c.Publish(t.Context(), folder(t, "files/all/version", version), channels(release...))
	if err != nil {
		t.Error(err)
	}
	return revision
}

func TestClosedChannelsFollowTheNextSafer(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, location string) {
		c, ctx := open(t, location), t.Context()
		_, err := c.Index(ctx)
		wantError(t, err, "nothing has been published")
		publish(t, c, "a", "stable")
		publish(t, c, "b", "beta", "edge", "2/edge")
		publish(t, c, "c", "edge/fix")
		if again := publish(t, c, "a"); again.Number != 1 {
			t.Errorf("the same content became revision %d", again.Number)
		}
		must(c.Close(ctx, "web", channels("edge")))
		_, err = c.Close(ctx, "web", channels("candidate"))
		wantError(t, err, "is not open")
		_, err = c.Release(ctx, "web", 4, channels("stable"))
		wantError(t, err, "no revision 4")

		web := must(must(open(t, location).Index(ctx)).Named("web"))
		for text, want := range map[string]int{"stable": 1, "candidate": 1, "edge": 2, "edge/fix": 3, "edge/other": 2, "2/edge": 2, "2/beta": 0, "3": 0} {
			if got, err := web.Resolve(channels(text)[0]); got.Number != want || (err == nil) != (want > 0) {
				t.Errorf("%s: got %d (%v), want %d", text, got.Number, err, want)
			}
		}
	})
}

func TestEachPlatformGetsItsOwnFiles(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, location string) {
		ctx := t.Context()
		_, revision, err := open(t, location).Publish(ctx, folder(t,
			"files/all/a", "all", "files/all/b", "all", "files/arm64/b", "arm", "files/debian@12-arm64/c/d", "both"), nil)
		must(0, err)
		content := must(open(t, location).Content(ctx, revision.Digest))
		for arch, want := range map[string]string{"amd64": "all all ", "arm64": "all arm both"} {
			build, dir := must(content.Build(ctx, "debian@12", arch)), t.TempDir()
			must(0, build.Fetch(ctx))
			build.Role = build.Files // the two are packed alike
			must(0, build.UnpackRole(dir))
			var got []string
			for _, name := range []string{"a", "b", "c/d"} {
				text, _ := os.ReadFile(filepath.Join(dir, name))
				got = append(got, string(text))
			}
			if strings.Join(got, " ") != want {
				t.Errorf("%s: got %q, want %q", arch, got, want)
			}
		}
	})
}

func TestConcurrentPublishersLoseNothing(t *testing.T) {
	inBothPlaces(t, func(t *testing.T, location string) {
		revisions := make([]Revision, 5)
		var publishers sync.WaitGroup
		for i := range revisions {
			publishers.Go(func() { revisions[i] = publish(t, open(t, location), fmt.Sprint(i), fmt.Sprintf("edge/b%d", i)) })
		}
		publishers.Wait()
		index := must(open(t, location).Index(t.Context()))
		if len(index.Applications) != 1 || len(index.Applications[0].Revisions) != len(revisions) {
			t.Fatalf("got %+v", index.Applications)
		}
		for i, told := range revisions {
			if got := must(index.Applications[0].Resolve(channels(fmt.Sprintf("edge/b%d", i))[0])); got.Number != told.Number || got.Digest != told.Digest {
				t.Errorf("publisher %d was told %v, and the catalog has %v", i, told, got)
			}
		}
	})
}

// interrupted calls a function before one of the tags that it writes.
type interrupted struct {
	repository
	prefix string
	before func() error
}

func (r *interrupted) push(ctx context.Context, from *store.Store, d v1.Descriptor, tag string) error {
	if before := r.before; before != nil && strings.HasPrefix(tag, r.prefix) {
		r.before = nil
		if err := before(); err != nil {
			return err
		}
	}
	return r.repository.push(ctx, from, d, tag)
}

func TestPublisherOvertakenAtEachStep(t *testing.T) {
	for _, prefix := range []string{claimPrefix, indexPrefix} {
		location := t.TempDir()
		slow := open(t, location)
		slow.repository = &interrupted{slow.repository, prefix, func() error {
			publish(t, open(t, location), "quick", "beta")
			return nil
		}}
		revision := publish(t, slow, "slow", "edge")
		web := must(must(slow.Index(t.Context())).Named("web"))
		if revision.Number != 2 || web.Channels["latest/beta"] != 1 || web.Channels["latest/edge"] != 2 {
			t.Errorf("overtaken before %s: revision %d, channels %v", prefix, revision.Number, web.Channels)
		}
	}
}

func TestClaimOfADeadPublisherIsOutbid(t *testing.T) {
	location := t.TempDir()
	dying := open(t, location)
	dying.repository = &interrupted{dying.repository, indexPrefix, func() error { return errors.New("killed") }}
	_, _, err := dying.Publish(t.Context(), folder(t), nil)
	wantError(t, err, "killed")
	if revision := publish(t, open(t, location), "a"); revision.Number != 1 {
		t.Errorf("got revision %d", revision.Number)
	}
}

func TestRule2AnotherBaseFromTheCatalogIsRefused(t *testing.T) {
	c, ctx := open(t, t.TempDir()), t.Context()
	p := packer{store: c.store, layers: map[string]v1.Descriptor{}}
	build := must(p.build(folder(t), "debian@12", "amd64"))
	build.Platform, build.Annotations = &v1.Platform{Architecture: "amd64"}, map[string]string{baseAnnotation: "ubuntu@20.04"}
	top := must(p.document(types.OCIImageIndex, v1.IndexManifest{Manifests: []v1.Descriptor{build}}))
	_, err := must(c.Content(ctx, top.Digest.String())).Build(ctx, "ubuntu@20.04", "amd64")
	wantError(t, err, "a build for debian@12 on amd64 when asked for ubuntu@20.04 on amd64; it supports debian@12 on amd64, arm64")
}

func TestNewerIndexIsNeitherReadNorReplaced(t *testing.T) {
	c, ctx := open(t, t.TempDir()), t.Context()
	must(0, c.commit(ctx, &Index{Version: indexVersion + 1}, 0, 1))
	_, err := c.Index(ctx)
	wantError(t, err, "the index has format version 2")
	_, _, err = c.Publish(ctx, folder(t), nil)
	wantError(t, err, "the index has format version 2")
}

func TestDamagedContentIsRefused(t *testing.T) {
	location, ctx := t.TempDir(), t.Context()
	revision := publish(t, open(t, location), "a")
	build := must(must(open(t, location).Content(ctx, revision.Digest)).Build(ctx, "debian@12", "amd64"))
	must(0, os.Truncate(layout{location}.blobPath(build.Files), 10))
	wantError(t, build.Fetch(ctx), "is damaged")
}

func TestLinkOutOfTheFolderIsRefused(t *testing.T) {
	f := folder(t)
	must(0, os.Symlink("../../app.yaml", filepath.Join(f.Dir, "files/all/link")))
	_, _, err := open(t, t.TempDir()).Publish(t.Context(), f, nil)
	wantError(t, err, "not published with it")
}

func TestLocations(t *testing.T) {
	for _, location := range []string{"", "catalog", "some/folder", "example.com/apps:tag", "https://example.com/apps"} {
		_, err := New(location, nil, nil)
		wantError(t, err, "catalog")
	}
}
