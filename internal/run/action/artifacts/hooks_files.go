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
	"muster/internal/artifact/web"
	"muster/internal/base/value"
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
	file.ForceBasicAuth, file.Headers = m.Login != "", value.NewDict()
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

// request returns how a download is fetched, or false if that is left to the host. read is what the task has at its place.
func (h *hooks) request(m cmdline.Mention, read []cmdline.Mention) (file File, use artifact.Use, served bool, err error) {
	file = CommandFile(m)
	address, invalid := url.Parse(m.Reference)
	if !m.Saved || invalid != nil || !web.IsWeb(m.Reference) || IsLinkLocal(m.Reference) || !Holds(h.t.Pins, file.Ref()) {
		return file, use, false, nil //nolint:nilerr // the program reports an invalid address
	}
	if use, served, err = central(h.t, address.Host, ""); !served {
		return file, use, false, err
	}
	server, _ := splitAddress(m.Reference)
	named := slices.ContainsFunc(read, func(other cmdline.Mention) bool { return other.Reference == m.Reference })
	serverNamed := slices.ContainsFunc(read, func(other cmdline.Mention) bool { return strings.HasPrefix(other.Reference, server+"/") })
	// What only the host has named gets none of the controller's logins, and does not borrow its network unasked.
	file.Unvouched, file.UseNetrc = !named, named && file.UseNetrc
	if via, _ := ViaSetting(h.t); via == ViaHosts && !named && !serverNamed && !h.t.Artifacts.Locks(file.Ref()) { // central has read it
		use, err = HostUse(h.t)
		use.Route.Env = append(use.Route.Env, CommandProxies(m)...)
	}
	use.Route.Env = append(use.Route.Env, CommandProxies(read[0])...)
	return file, use, err == nil, err
}

// downloads points curl or wget at the host's loopback address, where the stored files are.
func (h *hooks) downloads(ctx context.Context, call hook.Call, mentions, read []cmdline.Mention) (answer hook.Answer, err error) {
	for _, m := range mentions {
		m.Env = call.Env
		file, use, served, err := h.request(m, read)
		if err != nil {
			return answer, err
		} else if !served {
			continue
		}
		server, path := splitAddress(m.Reference)
		h.files++
		offer := hook.File{ID: h.files, Status: http.StatusOK, Header: http.Header{}}
		offer.Origin, _ = splitAddress(web.Reference(server))
		open := func() (io.ReadCloser, error) { return http.NoBody, nil }
		entry, err := h.t.Artifacts.File(ctx, use, file.FileRequest)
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
