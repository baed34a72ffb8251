package artifact

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/module/download"
	"muster/internal/module/fileops"
	"muster/internal/module/network"
	"muster/internal/value"
)

// FileRequest asks for a file. Start from download.Get.
type FileRequest struct {
	download.Request
	// Checksum, when set, is what the file has to match. Its algorithm is one that fileops.NewHash knows.
	Checksum network.Checksum
	// Mirrors are other addresses of the same file, which are tried first and get none of the credentials.
	Mirrors []string
}

// Ref returns the name under which the file is stored and locked.
func (r FileRequest) Ref() store.Ref {
	return store.Ref{Kind: store.File, Reference: web.Reference(r.URL)}
}

// asker stands for what, beside the address, may change a server's answer.
func (r FileRequest) asker() string {
	if r.Username == "" && r.Decompress && (r.Headers == nil || r.Headers.Len() == 0) && r.URL == web.Reference(r.URL) {
		return ""
	}
	text := fmt.Sprint(r.URL, "\x00", r.Username, "\x00", r.Decompress)
	if r.Headers != nil {
		text += value.Repr(r.Headers)
	}
	// So short a digest tells requests apart, but cannot confirm a guess at a token.
	return strings.TrimPrefix(store.DigestOf([]byte(text)), "sha256:")[:8]
}

func (r FileRequest) details() string {
	return fmt.Sprintf("%q", []any{r.asker(), r.Password, r.Checksum.Hex, r.Mirrors, strconv.FormatBool(r.ValidateCerts)})
}

// File makes sure that the store has a file. One that the store has with the right checksum costs no request,
// and any other is revalidated.
func (f *Fetcher) File(ctx context.Context, use Use, r FileRequest) (store.Entry, error) {
	entry, err := f.resolve(ctx, use, r.Ref(), r.details(), func(ctx context.Context, s *store.Store, pin string) (store.Entry, error) {
		if entry, found, err := storedFile(s, r, pin); found || err != nil {
			return entry, err
		}
		return f.download(ctx, s, use, r, pin)
	})
	if err != nil || f.options.Bundle == nil {
		return entry, err
	}
	if err := verifyStored(f.options.Bundle, entry, r.Checksum); err != nil {
		return store.Entry{}, &Error{r.Ref(), err}
	}
	return entry, nil
}

// Describe is File for check mode: it downloads nothing, so the entry may have no digest.
func (f *Fetcher) Describe(ctx context.Context, use Use, r FileRequest) (store.Entry, error) {
	if f.options.Bundle != nil {
		return f.File(ctx, use, r)
	}
	entry, err := share(ctx, &f.flights, flightKey{use.Task, r.Ref(), "probe" + use.Route.Host + r.details()}, use.Asker,
		func(ctx context.Context) (store.Entry, error) {
			pin, err := f.pin(r.Ref())
			if err != nil {
				return store.Entry{}, err
			}
			s, err := f.Store()
			if err != nil {
				return store.Entry{}, err
			}
			if entry, found, err := storedFile(s, r, pin); found || err != nil {
				return entry, err
			}
			return f.eachAddress(use, r, func(client web.Client, request download.Request) (store.Entry, error) {
				info, err := client.Probe(ctx, request)
				return r.entry(info, info.Size), err
			})
		})
	if err != nil {
		return store.Entry{}, &Error{r.Ref(), err}
	}
	return entry, nil
}

// storedFile finds the content that a pin or a checksum asks for.
func storedFile(s *store.Store, r FileRequest, pin string) (store.Entry, bool, error) {
	if pin == "" && r.Checksum.Algorithm == "sha256" {
		pin = "sha256:" + r.Checksum.Hex
	}
	if pin == "" && r.Checksum.Hex == "" {
		return store.Entry{}, false, nil
	}
	ref := r.Ref()
	entry, found, err := s.Find(func(e store.Entry) bool {
		return e.Ref == ref && (e.Digest == pin || pin == "" && e.Sums[r.Checksum.Algorithm] == r.Checksum.Hex) && s.Has(e.Digest)
	})
	if !found && err == nil && s.Has(pin) {
		// The same content is known under another address.
		if entry, found, err = s.Find(func(e store.Entry) bool { return e.Kind == store.File && e.Digest == pin }); found {
			entry = store.Entry{Ref: ref, Digest: pin, Size: entry.Size, Sums: entry.Sums, Location: withoutQuery(ref.Reference)}
			entry.Header = http.Header{"Content-Length": {strconv.FormatInt(entry.Size, 10)}}
			err = s.Add(entry)
		}
	}
	if found && err == nil {
		err = verifyStored(s, entry, r.Checksum)
	}
	return entry, found, err
}

// verifyStored holds an entry to a checksum, reading the content only for an algorithm that it was not stored with.
func verifyStored(s *store.Store, e store.Entry, want network.Checksum) error {
	if _, known := e.Sums[want.Algorithm]; known || want.Hex == "" {
		return verifySum(e.Sums[want.Algorithm], want)
	}
	content, _, err := s.Open(e.Digest)
	if err != nil {
		return err
	}
	defer content.Close()
	sum := fileops.NewHash(want.Algorithm)
	if _, err := io.Copy(sum, content); err != nil {
		return err
	}
	return verifySum(fileops.Hex(sum), want)
}

func verifySum(found string, want network.Checksum) error {
	if want.Hex != "" && found != want.Hex {
		return mismatch("The checksum for the download did not match %s; it was %s.", want.Hex, found)
	}
	return nil
}

// eachAddress tries the mirrors and then the address itself, whose error is the one that is wrapped.
func (f *Fetcher) eachAddress(use Use, r FileRequest, try func(web.Client, download.Request) (store.Entry, error)) (store.Entry, error) {
	client := web.Client{Route: use.Route, Patience: f.options.Patience}
	var passed []string
	for _, mirror := range r.Mirrors {
		request := download.Get(mirror, r.ValidateCerts)
		request.Timeout, request.Decompress = r.Timeout, r.Decompress
		entry, err := try(client, request)
		if err == nil {
			return entry, nil
		}
		passed = append(passed, fmt.Sprintf("mirror %s: %v", withoutQuery(web.Reference(mirror)), err))
	}
	entry, err := try(client, r.Request)
	if err != nil && passed != nil {
		err = fmt.Errorf("%w (%s)", err, strings.Join(passed, "; "))
	}
	return entry, err
}

func (f *Fetcher) download(ctx context.Context, s *store.Store, use Use, r FileRequest, pin string) (store.Entry, error) {
	ref, asker := r.Ref(), r.asker()
	known, found, err := s.Find(func(e store.Entry) bool { return e.Ref == ref && e.Asker == asker })
	if err != nil {
		return store.Entry{}, err
	}
	// A copy that is not what was asked for must not be confirmed by the server. Nor can one server confirm another's.
	if !found || pin != "" || r.Mirrors != nil || !s.Has(known.Digest) || verifyStored(s, known, r.Checksum) != nil {
		known = store.Entry{}
	}
	return f.eachAddress(use, r, func(client web.Client, request download.Request) (store.Entry, error) {
		in, err := f.newIntake(s, use, ref.Reference)
		if err != nil {
			return store.Entry{}, err
		}
		defer in.Close()
		// get_url reports the first two.
		for _, algorithm := range []string{"sha1", "md5", r.Checksum.Algorithm} {
			if algorithm != "" && algorithm != "sha256" {
				in.sums[algorithm] = fileops.NewHash(algorithm)
			}
		}
		info, err := client.Download(ctx, request, known.Header, in)
		if errors.Is(err, web.ErrNotModified) {
			return known, nil
		} else if err != nil {
			return store.Entry{}, err
		}
		return r.keep(s, in, info, pin)
	})
}

// keep stores a finished download, if it is what was asked for.
func (r FileRequest) keep(s *store.Store, in *intake, info web.Info, pin string) (store.Entry, error) {
	entry := r.entry(info, in.Size())
	entry.Digest, entry.Sums = in.Digest(), map[string]string{"sha256": strings.TrimPrefix(in.Digest(), "sha256:")}
	for algorithm, sum := range in.sums {
		entry.Sums[algorithm] = fileops.Hex(sum)
	}
	if err := verifySum(entry.Sums[r.Checksum.Algorithm], r.Checksum); err != nil {
		return store.Entry{}, err
	}
	if pin != "" && entry.Digest != pin {
		return store.Entry{}, mismatch("it is locked to %s, but the server now sends %s", pin, entry.Digest)
	}
	if err := in.Commit(); err != nil {
		return store.Entry{}, err
	}
	return entry, s.Add(entry)
}

func (r FileRequest) entry(info web.Info, size int64) store.Entry {
	header := http.Header{}
	for _, name := range []string{"Content-Disposition", "Content-Length", "Date", "ETag", "Last-Modified"} {
		if content := info.Header.Get(name); content != "" {
			header.Set(name, content)
		}
	}
	return store.Entry{Ref: r.Ref(), Size: size, Location: withoutQuery(web.Reference(info.URL)), Header: header, Asker: r.asker()}
}

// withoutQuery drops the part of an address in which a redirect carries its signature.
func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}
