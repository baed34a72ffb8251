package artifact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/value"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
	"muster/internal/host/module/network"
)

// FileRequest asks for a file. Start from download.Get.
type FileRequest struct {
	download.Request
	// Checksum, when set, is what the file has to match. Its algorithm is one that fileops.NewHash knows.
	Checksum network.Checksum
	// Mirrors are other addresses of the same file, which are tried first and get none of the credentials.
	Mirrors []string
	// Unvouched says that a host has named the address, so it gets no copy that other credentials have fetched.
	Unvouched bool
	// Kind is store.File unless it says otherwise, and About is stored and locked with the file.
	Kind  store.Kind
	About store.About
}

// Ref returns the name under which the file is stored and locked.
func (r FileRequest) Ref() store.Ref {
	return store.Ref{Kind: cmp.Or(r.Kind, store.File), Reference: web.Reference(r.URL)}
}

// terms are what, beside the reference, may change the answer. They are empty for a plain request.
func (r FileRequest) terms() string {
	if r.Username == "" && r.Decompress && r.Headers.Len() == 0 && r.URL == web.Reference(r.URL) {
		return ""
	}
	return fmt.Sprintf("%q %t", []any{r.URL, r.Username, r.Password, value.Repr(r.Headers.Copy())}, r.Decompress)
}

// asker returns the Asker of what an address serves for the request: its own address, or a mirror.
func (r FileRequest) asker(s *store.Store, address string) string {
	switch terms := r.terms(); {
	case address != r.URL:
		return s.Seal(terms + "\x00" + address)
	case terms != "":
		return s.Seal(terms)
	}
	return ""
}

// askers are those whose entries may answer the request.
func (r FileRequest) askers(s *store.Store) []string {
	askers := []string{r.asker(s, r.URL)}
	for _, mirror := range r.Mirrors {
		askers = append(askers, r.asker(s, mirror))
	}
	return askers
}

func (r FileRequest) details() string {
	return fmt.Sprintf("%q %t %t", []any{r.terms(), r.Mirrors, r.Checksum.Algorithm, r.Checksum.Hex}, r.ValidateCerts, r.Unvouched)
}

// File makes sure that the store has a file. One that the address has served before with the right checksum
// costs no request, and any other is revalidated.
func (f *Fetcher) File(ctx context.Context, use Use, r FileRequest) (store.Entry, error) {
	entry, err := f.Resolve(ctx, use, r.Ref(), r.details(), func(ctx context.Context, s *store.Store, pin string) (store.Entry, error) {
		if entry, found, err := f.storedFile(s, r, pin); found || err != nil {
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
			if entry, found, err := f.storedFile(s, r, pin); found || err != nil {
				return entry, err
			}
			last, known, err := lastCopy(s, use, r, pin)
			if err != nil {
				return store.Entry{}, err
			}
			return f.eachAddress(use, r, func(client web.Client, request download.Request) (store.Entry, error) {
				info, err := client.Probe(ctx, request)
				if err == nil && known.IsCurrent(info) {
					return last, nil
				}
				entry := r.entry(info, info.Size)
				entry.Replaced = replacedAt(last, entry)
				return entry, err
			})
		})
	if err != nil {
		return store.Entry{}, &Error{r.Ref(), err}
	}
	return entry, nil
}

// Contradicts reports whether the store gives reason to doubt a request's checksum: another address has served it,
// or this one has served something else. That is how it looks when only one of the two was updated.
func (f *Fetcher) Contradicts(r FileRequest) bool {
	if r.Checksum.Hex == "" {
		return false
	}
	s, err := f.Store()
	if err != nil {
		return false
	}
	// With no index there is no reason.
	own, served, _ := s.Find(r.Ref(), func(store.Entry) bool { return true })
	if served {
		return verifyStored(s, own, r.Checksum) != nil
	}
	return s.HasSum(r.Checksum.Algorithm, r.Checksum.Hex)
}

// storedFile finds the content that a pin or a checksum asks for, among what this very address has served.
func (f *Fetcher) storedFile(s *store.Store, r FileRequest, pin string) (store.Entry, bool, error) {
	if pin == "" && r.Checksum.Hex == "" {
		return store.Entry{}, false, nil
	}
	askers := r.askers(s)
	entry, found, err := s.Find(r.Ref(), func(e store.Entry) bool {
		if pin == "" {
			return e.Sums[r.Checksum.Algorithm] == r.Checksum.Hex && slices.Contains(askers, e.Asker) && s.Has(e.Digest)
		}
		anyAsker := !f.options.Locking && (!r.Unvouched || e.Asker == "")
		return e.Digest == pin && (anyAsker || slices.Contains(askers, e.Asker) || e.Asker == store.UnknownAsker) && s.Has(pin)
	})
	if found && err == nil && entry.Hearsay {
		return adopt(s, entry, r.Checksum)
	} else if found && err == nil {
		err = verifyStored(s, entry, r.Checksum)
	}
	return entry, found, err
}

// adopt lists another user's entry as this one's, with checksums of its own making. One that proves wrong is not found.
func adopt(s *store.Store, e store.Entry, want network.Checksum) (_ store.Entry, found bool, err error) {
	content, size, err := s.Open(e.Digest)
	if err != nil {
		return store.Entry{}, false, nil //nolint:nilerr // the origin is asked instead
	}
	defer content.Close()
	sums := newSums(want)
	if _, err := io.Copy(sums, content); err != nil {
		return store.Entry{}, false, err
	}
	// Without a Source, no server's word on a tag or a date confirms it.
	e.Hearsay, e.Size, e.Source, e.Sums = false, size, "", sums.with(e.Digest)
	if want.Hex != "" && e.Sums[want.Algorithm] != want.Hex {
		return store.Entry{}, false, nil
	}
	return e, true, s.Add(e)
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

// lastCopy returns what the request last led to, if a server may confirm it.
func lastCopy(s *store.Store, use Use, r FileRequest, pin string) (store.Entry, web.Copy, error) {
	askers := r.askers(s)
	last, found, err := s.Find(r.Ref(), func(e store.Entry) bool { return !e.Hearsay && slices.Contains(askers, e.Asker) })
	if !found || pin != "" || !s.Has(last.Digest) || verifyStored(s, last, r.Checksum) != nil {
		return store.Entry{}, web.Copy{}, err
	}
	cameFrom := func(target string) bool { return last.Source == s.Source(use.Route.Host, target) }
	return last, web.Copy{Header: last.Header, Size: last.Size, CameFrom: cameFrom}, err
}

func (f *Fetcher) download(ctx context.Context, s *store.Store, use Use, r FileRequest, pin string) (store.Entry, error) {
	last, known, err := lastCopy(s, use, r, pin)
	if err != nil {
		return store.Entry{}, err
	}
	return f.eachAddress(use, r, func(client web.Client, request download.Request) (store.Entry, error) {
		in, err := f.newIntake(s, use, r.Ref().Reference)
		if err != nil {
			return store.Entry{}, err
		}
		defer in.Close()
		in.sums = newSums(r.Checksum)
		info, err := client.Download(ctx, request, known, in)
		if errors.Is(err, web.ErrNotModified) {
			last.Reached = info.URL
			return last, nil
		} else if err != nil {
			return store.Entry{}, err
		}
		entry, err := r.verified(in, info, pin)
		if err != nil {
			return store.Entry{}, err
		}
		entry.Asker, entry.Source = r.asker(s, request.URL), s.Source(use.Route.Host, info.Target())
		entry.Replaced, entry.Private = replacedAt(last, entry), use.private(entry.Ref)
		if err := in.Commit(); err != nil {
			return store.Entry{}, err
		}
		// A mirror gets no login, but its entry is told apart by the task's.
		public := use.Route.Dial == nil && request.Anonymous(use.Route.Environment()) && r.Anonymous(use.Route.Environment())
		if err := s.Add(entry); err != nil || !public {
			return entry, err
		}
		return entry, s.ShareEntry(entry)
	})
}

// replacedAt returns the Replaced of an entry that follows another. In check mode it has no digest to go by.
func replacedAt(last, now store.Entry) time.Time {
	sameLook := now.Size == last.Size && now.Header.Get("Last-Modified") == last.Header.Get("Last-Modified")
	if now.Digest == last.Digest || now.Digest == "" && sameLook {
		return last.Replaced
	}
	modified, err := http.ParseTime(now.Header.Get("Last-Modified"))
	seen, seenErr := http.ParseTime(last.Header.Get("Date"))
	if err != nil || seenErr != nil || modified.After(seen) {
		return time.Time{}
	}
	// Dates have whole seconds, and a host may have got the other file within this one.
	return time.Now().UTC().Truncate(time.Second).Add(time.Second)
}

// verified describes a finished download, if it is what was asked for.
func (r FileRequest) verified(in *intake, info web.Info, pin string) (store.Entry, error) {
	entry := r.entry(info, in.Size())
	entry.Digest, entry.Sums = in.Digest(), in.sums.with(in.Digest())
	if err := verifySum(entry.Sums[r.Checksum.Algorithm], r.Checksum); err != nil {
		return store.Entry{}, err
	}
	if pin != "" && entry.Digest != pin {
		return store.Entry{}, mismatch("it is locked to %s, but the server now sends %s", pin, entry.Digest)
	}
	return entry, nil
}

func (r FileRequest) entry(info web.Info, size int64) store.Entry {
	header := http.Header{}
	for _, name := range []string{"Content-Disposition", "Content-Length", "Content-Type", "Date", "ETag", "Last-Modified"} {
		if content := info.Header.Get(name); content != "" {
			header.Set(name, content)
		}
	}
	ref := r.Ref()
	return store.Entry{Ref: ref, About: r.About, Size: size, Reached: info.URL, Location: store.LocationOf(ref.Reference, web.Reference(info.URL), header), Header: header}
}

// withoutQuery drops the part of an address in which tokens go.
func withoutQuery(address string) string {
	address, _, _ = strings.Cut(address, "?")
	return address
}
