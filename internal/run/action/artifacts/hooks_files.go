package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/artifact"
	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/hook"
)

// commandTimeout is how long a server may stay silent. curl and wget would wait much longer than a module does.
const commandTimeout = time.Minute

// CommandFile returns the request that curl or wget would make.
func CommandFile(m cmdline.Mention) (file File) {
	file.Request = download.Get(m.Reference, !m.Insecure)
	file.Timeout, file.Decompress, file.UseNetrc = commandTimeout, m.Decompress, m.Netrc
	file.Username, file.Password, _ = strings.Cut(m.Login, ":")
	file.ForceBasicAuth, file.Headers = m.Login != "" && !m.Challenged, value.NewDict()
	for _, header := range m.Headers {
		if name, content, ok := strings.Cut(header, ":"); ok && !hasHole(header) {
			file.Headers.Set(name, value.String(strings.TrimSpace(content)))
		}
	}
	return file
}

// CommandProxies returns the proxy settings that a command has beside its task's.
func CommandProxies(m cmdline.Mention) []string {
	return slices.DeleteFunc(slices.Concat(m.Env, m.Proxies), func(entry string) bool { return !isProxySetting(entry) || hasHole(entry) })
}

// IsLinkLocal picks out the addresses that answer each host differently, as a cloud's metadata service does.
func IsLinkLocal(address string) bool {
	parsed, err := url.Parse(address)
	if err != nil {
		return false
	}
	ip, _ := netip.ParseAddr(parsed.Hostname()) // a name gives the zero address
	return ip.Unmap().IsLinkLocalUnicast() || parsed.Hostname() == "metadata.google.internal" || ip.String() == "fd00:ec2::254"
}

// splitAddress cuts a URL in front of its path, which it leaves as it is written.
func splitAddress(address string) (server, rest string) {
	scheme, after, _ := strings.Cut(address, "://")
	if end := strings.IndexAny(after, "/?#"); end >= 0 {
		after, rest = after[:end], after[end:]
	}
	return scheme + "://" + after, "/" + strings.TrimPrefix(rest, "/")
}

// fetch brings a download into the store, or returns false if it is left to the host. read is what the task has at
// its place. What the host says beyond that must not get it another's file, or give the others its own.
func (h *hooks) fetch(ctx context.Context, m cmdline.Mention, read []cmdline.Mention) (entry store.Entry, use artifact.Use, served bool, err error) {
	at := slices.IndexFunc(read, func(other cmdline.Mention) bool { return other.Reference == m.Reference })
	file, whole := CommandFile(m), at >= 0 && isWhole(read[at])
	if whole {
		file = CommandFile(read[at])
	} else {
		file.Unvouched, file.UseNetrc = true, file.UseNetrc && at >= 0
		for _, name := range slices.DeleteFunc(file.Headers.Names(), func(name string) bool { return !strings.EqualFold(name, "Host") }) {
			file.Headers.Delete(name)
		}
	}
	address, invalid := url.Parse(m.Reference)
	if !m.Saved || invalid != nil || !web.IsWeb(m.Reference) || IsLinkLocal(m.Reference) || !Holds(h.t.Pins, file.Ref()) {
		return entry, use, false, nil //nolint:nilerr // the program reports an invalid address
	}
	if use, served, err = central(h.t, address.Host, ""); !served {
		return entry, use, false, err
	}
	use.Route.Env = append(use.Route.Env, CommandProxies(read[0])...)
	server, _ := splitAddress(m.Reference)
	named := at >= 0 || slices.ContainsFunc(read, func(other cmdline.Mention) bool { return strings.HasPrefix(other.Reference, server+"/") })
	if via, _ := ViaSetting(h.t); via == ViaHosts && !named && !h.t.Artifacts.Locks(file.Ref()) { // central has read it
		entry, err = h.fetchUnnamed(ctx, m, file, use)
	} else {
		entry, err = h.t.Artifacts.File(ctx, use, file.FileRequest)
	}
	return entry, use, true, err
}

// isWhole reports whether all of a request was known when its command was read.
func isWhole(m cmdline.Mention) bool {
	return !hasHole(m.Reference+m.Login+strings.Join(m.Headers, "")) && !slices.Contains(m.Words, module.Hole)
}

// fetchUnnamed asks a server that only the host has named, from that host: it is not to borrow the controller's network.
// Unless a certificate shows that the answer is the server's, the controller has to get the same.
func (h *hooks) fetchUnnamed(ctx context.Context, m cmdline.Mention, file File, own artifact.Use) (store.Entry, error) {
	use, err := HostUse(h.t)
	if err != nil {
		return store.Entry{}, err
	}
	use.Route.Env, own.OnlyLooks = append(use.Route.Env, CommandProxies(m)...), true
	use.OnlyLooks = use.Route.Dial != nil && (!file.ValidateCerts || !strings.HasPrefix(m.Reference, "https://"))
	entry, err := h.t.Artifacts.File(ctx, use, file.FileRequest)
	if err != nil || !use.OnlyLooks {
		return entry, err
	}
	if seen, err := h.t.Artifacts.File(ctx, own, file.FileRequest); err == nil && seen.Digest == entry.Digest {
		h.t.Pins.Record(entry)
	} else {
		h.t.Warnf("A download that only the host has named is not locked, since the controller cannot confirm it. Write its address in the task.")
	}
	return entry, nil
}

// downloads points curl or wget at the host's loopback address, where the stored files are.
func (h *hooks) downloads(ctx context.Context, call hook.Call, mentions, read []cmdline.Mention) (answer hook.Answer, err error) {
	for _, m := range mentions {
		m.Env = call.Env
		entry, use, served, err := h.fetch(ctx, m, read)
		if !served && err == nil {
			continue
		}
		server, path := splitAddress(m.Reference)
		h.files++
		offer := hook.File{ID: h.files, Status: http.StatusOK, Header: http.Header{}}
		offer.Origin, _ = splitAddress(web.Reference(server))
		open := func() (io.ReadCloser, error) { return http.NoBody, nil }
		if refusal, ok := errors.AsType[*origin.Error](err); ok && refusal.Status >= http.StatusBadRequest {
			offer.Status = refusal.Status
		} else if err != nil {
			return answer, err
		} else {
			open = func() (io.ReadCloser, error) { return h.t.Artifacts.Send(use, entry, entry.Digest) }
		}
		for _, name := range []string{"Content-Disposition", "ETag", "Last-Modified"} {
			if content := entry.Header.Get(name); content != "" {
				offer.Header.Set(name, content)
			}
		}
		// A locked file replaces any other, however new that is.
		if m.IfNewer {
			offer.Header.Del("Last-Modified")
		}
		if offer.Size = entry.Size; m.TakesName && entry.Location != "" {
			path = entry.Location
		}
		h.bodies.Store(strconv.Itoa(offer.ID), open)
		answer.Files = append(answer.Files, offer)
		answer.Edits = append(answer.Edits, m.With(fmt.Sprintf("%s/%d%s", hook.Server, offer.ID, path)))
	}
	if answer.Files != nil {
		answer.Edits, answer.User = append(answer.Edits, mentions[0].Offline...), mentions[0].User
	}
	return answer, nil
}

func (h *hooks) body(id string) (io.ReadCloser, error) {
	open, offered := h.bodies.Load(id)
	if !offered {
		return nil, errors.New("no such file was offered")
	}
	return open.(func() (io.ReadCloser, error))()
}
