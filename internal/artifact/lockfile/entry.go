package lockfile

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/artifact/registry"
	"muster/internal/artifact/repository"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/project/requirements"
)

var kinds = []store.Kind{store.Collection, store.File, store.Git, store.Image, store.Index, store.Package, store.Role}

// attribute is a word of the form KEY=VALUE, after the digest.
type attribute struct {
	key   string
	value *string
}

func (e *Entry) attributes() []attribute {
	a := &e.About
	return []attribute{
		{"manager", &a.Manager}, {"name", &a.Name}, {"version", &a.Version}, {"arch", &a.Arch}, {"python", &a.Python},
		{"via", &a.Via}, {"from", &a.From}, {"commit", &a.Commit}, {"ref", &a.GitRef}, {"object", &a.Object}, {"content", &a.Content},
	}
}

func parseEntry(words []string) (Entry, error) {
	e := Entry{Ref: store.Ref{Kind: store.Kind(words[0])}}
	if e.Insecure = words[len(words)-1] == "insecure"; e.Insecure {
		words = words[:len(words)-1]
	}
	switch {
	case e.Kind == store.Image && len(words) >= 4:
		e.Reference, e.Platform, e.Digest, words = words[1], words[2], words[3], words[4:]
	case e.Kind != store.Image && slices.Contains(kinds, e.Kind) && len(words) >= 3:
		e.Reference, e.Digest, words = words[1], words[2], words[3:]
	default:
		return e, errors.New("a line must be like `file URL DIGEST` or `image NAME PLATFORM DIGEST`")
	}
	attributes := e.attributes()
	for _, word := range words {
		key, value, paired := strings.Cut(word, "=")
		at := slices.IndexFunc(attributes, func(a attribute) bool { return a.key == key })
		if at < 0 || !paired {
			return e, fmt.Errorf("%q cannot follow a digest", word)
		}
		*attributes[at].value = value
	}
	return e, e.validate()
}

func (e Entry) validate() error {
	if !store.IsDigest(e.Digest) {
		return errors.New("a digest must be sha256: and 64 hexadecimal digits")
	}
	switch e.Kind {
	case store.File:
		if !e.IsHidden() && !web.IsWeb(e.Reference) {
			return fmt.Errorf("%q is not an http or https address", e.Reference)
		}
	case store.Image:
		if name, err := registry.Parse(e.Reference); !e.IsHidden() && (err != nil || name.String() != e.Reference) {
			return fmt.Errorf("%q is not an image's full name", e.Reference)
		}
		if platform, err := registry.Platform(e.Platform); err != nil || platform != e.Platform {
			return fmt.Errorf("%q is not a platform such as linux/arm64", e.Platform)
		}
	case store.Git:
		if _, err := repository.Parse(e.Reference); !e.IsHidden() && err != nil {
			return err
		}
		return repository.Confirm(e.Digest, e.About)
	case store.Role, store.Collection:
		// The name becomes a folder's.
		if (requirements.Role{Name: e.Reference}).Check() != nil || e.Kind == store.Collection && !requirements.IsName(e.Reference) {
			return fmt.Errorf("%q is not the name of a %s", e.Reference, e.Kind)
		}
	default:
	}
	return nil
}

// EntryOf returns the line for what the store has.
func EntryOf(e store.Entry) Entry { return Entry{Ref: e.Ref, Digest: e.Digest, About: e.About} }

// Stored is the reverse of EntryOf.
func (e Entry) Stored() store.Entry { return store.Entry{Ref: e.Ref, Digest: e.Digest, About: e.About} }

func (e Entry) line() string {
	words := []string{string(e.Kind), quoted(e.Reference), strings.TrimSpace(e.Platform + " " + e.Digest)}
	for _, a := range e.attributes() {
		if *a.value != "" {
			words = append(words, quoted(a.key+"="+*a.value))
		}
	}
	if e.Insecure {
		words = append(words, "insecure")
	}
	return strings.Join(words, " ")
}
