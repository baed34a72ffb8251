package packages

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/nss"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/network"
)

func (d *Depot) get(ctx context.Context, r depot.Request) (depot.Reply, io.ReadCloser) {
	if r.File && d.FilePins.Lock != nil {
		forFile := *d
		forFile.Pins, forFile.Use.Unpinned = d.FilePins, false
		d = &forFile
	}
	held := d.Pins.Lock != nil
	if !held && (d.OnlyFiles || d.onlyHostReaches(r)) {
		return depot.Reply{AskOrigin: true}, nil
	}
	use := d.Use
	if r.Unpinned && !r.Page && held && !d.Pins.Adds {
		return d.refusal(lockfile.ErrNotListed), nil
	}
	use.Unpinned = use.Unpinned || r.Unpinned
	entry, err := d.fetch(ctx, use, r)
	if err != nil {
		return d.refusal(err), nil
	}
	reply := depot.Reply{Status: http.StatusOK, Size: entry.Size, Digest: entry.Digest}
	reply.Modified, _ = http.ParseTime(entry.Header.Get("Last-Modified")) // zero stands for unknown
	if r.Page {
		reply.URL = entry.Reached
	}
	if r.Have == entry.Digest || !held && !reply.Modified.IsZero() && reply.Modified.Equal(r.Since) {
		reply.Status = http.StatusNotModified
	}
	if r.NoContent || reply.Status != http.StatusOK {
		return reply, nil
	}
	content, err := d.Fetcher.Send(use, entry, entry.Digest)
	if err != nil {
		return d.refusal(err), nil
	}
	return reply, content
}

func (d *Depot) fetch(ctx context.Context, use artifact.Use, r depot.Request) (entry store.Entry, err error) {
	file := artifact.FileRequest{Request: r.Download(), Kind: store.Package}
	file.About = store.About{Manager: d.Manager, Name: r.Name, Version: r.Version, Arch: r.Arch, Python: r.Python}
	if r.Index {
		file.Kind = store.Index
	} else if r.File {
		file.Kind = store.File
	}
	if sum, ok := network.NewChecksum("sha256", r.SHA256); ok {
		file.Checksum = sum
	}
	// The host chooses the address, and must not gain the controller's own services by it.
	file.Outward = !d.isController()
	if d.onlyHostReaches(r) || !d.Central && !d.Fetcher.Locks(file.Ref()) {
		entry, err = d.Fetcher.HandedIn(ctx, use, file, func(ctx context.Context, w io.Writer) (web.Info, error) { return d.handIn(ctx, r, w) })
	} else {
		entry, err = d.Fetcher.File(ctx, use, file)
	}
	if err == nil && d.Pins.Adds && !use.Unpinned && !d.ReadOnly {
		err = d.describe(entry, r)
	}
	return entry, err
}

func (d *Depot) isController() bool { return d.Target.IsLocal() || origin.IsLoopback(d.Target.Host) }

// onlyHostReaches is true of the host's own files and services, and of a server that wants its certificate.
func (d *Depot) onlyHostReaches(r depot.Request) bool {
	address, err := url.Parse(r.URL)
	if err != nil || !web.IsWeb(r.URL) || r.ClientCert != "" || r.CA != "" {
		return true
	}
	ip, _ := netip.ParseAddr(address.Hostname()) // a name is no address
	return (origin.IsLoopback(address.Hostname()) || nss.IsInward(ip)) && !d.isController()
}

func (d *Depot) handIn(ctx context.Context, r depot.Request, w io.Writer) (web.Info, error) {
	session, err := d.Pool.Session(ctx, d.Target)
	if err != nil {
		return web.Info{}, err
	}
	request, err := json.Marshal(r)
	if err != nil {
		return web.Info{}, err
	}
	response, err := session.Call(ctx, &module.Request{
		Module: depot.HandInName, Args: value.NewDict().Set("request", value.String(string(request))), Env: d.Env,
		Outputs: map[string]io.Writer{depot.HandInContent: w},
	})
	if err != nil {
		// The error is not wrapped, or every host that waits for the file would be taken for unreachable.
		return web.Info{}, fmt.Errorf("asking %s: %s", d.Use.Host, err.Error())
	}
	var reply depot.Reply
	if json.Unmarshal([]byte(response.Result.Text("reply")), &reply) != nil {
		return web.Info{}, fmt.Errorf("asking %s: %s", d.Use.Host, response.Result.Text("msg"))
	} else if reply.Status != http.StatusOK {
		return web.Info{}, origin.Refusal(reply.Status, nil, errors.New(reply.Cause))
	}
	info := web.Info{URL: cmp.Or(reply.URL, r.URL), Header: http.Header{}}
	if !reply.Modified.IsZero() {
		info.Header.Set("Last-Modified", reply.Modified.UTC().Format(http.TimeFormat))
	}
	return info, nil
}

func (d *Depot) refusal(err error) depot.Reply {
	if errors.Is(err, lockfile.ErrNotListed) {
		return depot.Reply{Status: http.StatusNotFound, Cause: d.Pins.Lock.Path + " does not list it; --record-lock on a connected host adds it"}
	}
	if named, ok := errors.AsType[*artifact.Error](err); ok {
		err = named.Err
	}
	reply := depot.Reply{Status: http.StatusBadGateway, Cause: d.Use.Mask(err.Error())}
	if failure, ok := errors.AsType[*origin.Error](err); ok && failure.Status >= http.StatusBadRequest {
		reply.Status = failure.Status
	}
	return reply
}
