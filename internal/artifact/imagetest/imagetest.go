// Package imagetest makes small images for tests.
package imagetest

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"io"
	"math/rand/v2"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// LayerSize is the least that a layer weighs, compressed or not.
const LayerSize = 100_000

// Must panics on an error, which none of the library's builders gives for sound input.
func Must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

// Image has a layer for each name. The same name and platform give the same layer.
func Image(platform string, layers ...string) v1.Image {
	parsed := Must(v1.ParsePlatform(platform))
	image := Must(mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: parsed.OS, Architecture: parsed.Architecture, Variant: parsed.Variant,
		Config: v1.Config{Cmd: []string{"/none"}}, RootFS: v1.RootFS{Type: "layers"},
	}))
	for _, name := range layers {
		var content bytes.Buffer
		out := tar.NewWriter(&content)
		Must(0, out.WriteHeader(&tar.Header{Name: name, Size: LayerSize, Mode: 0o644}))
		Must(io.CopyN(out, rand.NewChaCha8(sha256.Sum256([]byte(platform+name))), LayerSize))
		Must(0, out.Close())
		layer := Must(tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil }))
		image = Must(mutate.AppendLayers(image, layer))
	}
	return image
}

// Index lists images under their own platforms.
func Index(images ...v1.Image) v1.ImageIndex {
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, image := range images {
		index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: Must(image.ConfigFile()).Platform()}})
	}
	return index
}
