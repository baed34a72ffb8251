package pip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/py/packaging"
)

// Manager is pip's name in the depot and in lock files.
const Manager = "pip"

// maxText bounds a page or a requirements file. PyPI's longest pages have some 10 MB.
const maxText = 64 << 20

// catalog decides what the pages of indexes offer, and fetches what they lead to. It is safe for concurrent use.
//
// No page is ever locked, since each release changes it. Under a lock, the pages are made from the locked files.
type catalog struct {
	settings
	// client is nil when the host fetches for itself.
	client *depot.Client
	terms  depot.Terms
	// locked goes by project.
	locked map[string][]link

	mu sync.Mutex
	// known goes by sameness, and holds each file that pip may ask for. texts holds what has been fetched whole.
	known map[string]link
	texts map[string]fetchedText
	// withheld are the projects of which a version was left out for a locked one, and released those that may move on.
	withheld, released map[string]bool
	releaseAll         bool
	// unanswered says that an index has failed, so it may have more than was offered.
	unanswered bool
}

type fetchedText struct{ url, text string }

// refusal is an answer that has no content.
type refusal struct {
	status int
	error
}

func newCatalog(ctx context.Context, h *module.Host, client *depot.Client, dir string) (*catalog, error) {
	c := &catalog{
		client: client, locked: map[string][]link{}, known: map[string]link{}, texts: map[string]fetchedText{},
		withheld: map[string]bool{}, released: map[string]bool{},
	}
	c.settings = settings{host: h, dir: dir, read: func(place string) (string, error) { return c.readPlace(ctx, place) }}
	if client == nil {
		return c, nil
	}
	c.terms = client.Terms
	listing, err := client.Listing(ctx, "")
	for _, listed := range listing.Packages {
		l := link{File: packaging.File{Name: listed.Name, Version: listed.Version, Tag: listed.Arch}, url: listed.URL, hash: strings.Replace(listed.Digest, ":", "=", 1)}
		if l.attributes = map[string]string{}; listed.Python != "" {
			l.attributes["requires-python"] = listed.Python
		}
		if !download.IsHTTP(l.url) {
			l.hidden, l.url = l.url, "https://locked.invalid/"+strings.TrimPrefix(l.url, depot.HiddenPrefix)+"/"+l.String()
		}
		if l.Name != "" {
			c.locked[l.Name], c.known[sameness(l.url)] = append(c.locked[l.Name], l), l
		}
	}
	return c, err
}

func (c *catalog) get(ctx context.Context, r depot.Request) (*depot.Reply, error) {
	r.URL = depot.WithoutLogin(r.URL)
	if c.client == nil {
		return depot.Fetch(ctx, c.host, r), nil
	}
	return c.client.Get(ctx, r)
}

// text fetches something once for the whole call.
func (c *catalog) text(ctx context.Context, r depot.Request) (fetchedText, error) {
	c.mu.Lock()
	fetched, done := c.texts[sameness(r.URL)]
	c.mu.Unlock()
	if done {
		return fetched, nil
	}
	reply, err := c.get(ctx, r)
	if err != nil {
		return fetched, err
	}
	defer reply.Close()
	if err := reply.Err(r.URL); err != nil {
		return fetched, refusal{reply.Status, err}
	}
	content, err := io.ReadAll(io.LimitReader(reply, maxText+1))
	if err != nil || len(content) > maxText {
		return fetched, cmp.Or(err, fmt.Errorf("%s has more than %d MiB", depot.WithoutLogin(r.URL), maxText>>20))
	}
	fetched = fetchedText{cmp.Or(reply.URL, r.URL), string(content)}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.texts[sameness(r.URL)] = fetched
	return fetched, nil
}

func (c *catalog) readPlace(ctx context.Context, place string) (string, error) {
	address, err := url.Parse(place)
	if err == nil && download.IsHTTP(place) {
		fetched, err := c.text(ctx, depot.Request{URL: newLink(address).url, File: true, Access: c.access(address)})
		return fetched.text, err
	}
	// What is no regular file, such as a pipe, can be read only once.
	path := strings.TrimPrefix(place, "file://")
	info, err := os.Stat(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return "", failure.Err
	} else if err != nil || !info.Mode().IsRegular() || info.Size() > maxText {
		return "", errors.New("it is no file of text")
	}
	content, err := os.ReadFile(path)
	return string(content), err
}

// links returns what the page at an address offers.
func (c *catalog) links(ctx context.Context, address *url.URL, access depot.Access) ([]link, error) {
	locked := slices.Clone(c.locked[packaging.Normalize(path.Base(address.Path))])
	if slices.ContainsFunc(c.lists["find-links"], func(place string) bool { return sameness(place) == sameness(address.String()) }) {
		locked = nil
		for _, name := range slices.Sorted(maps.Keys(c.locked)) {
			locked = append(locked, c.locked[name]...)
		}
	}
	if c.terms.Strict() && !slices.ContainsFunc(locked, func(l link) bool { return c.isLost(ctx, l) }) {
		return locked, nil
	}
	fetched, err := c.text(ctx, depot.Request{URL: address.String(), Index: true, Unpinned: true, Page: true, Access: access})
	var live []link
	if base, invalid := url.Parse(fetched.url); err == nil && invalid == nil {
		base.User = nil
		live, err = parsePage(base, fetched.text)
	}
	if refused, ok := errors.AsType[refusal](err); err != nil && (!ok || refused.status != http.StatusNotFound) {
		c.mu.Lock()
		c.unanswered = true
		c.mu.Unlock()
	}
	if err != nil && locked == nil {
		return nil, err
	}
	return c.merge(locked, live), nil
}

// isLost reports whether a file whose address is hidden has to be found again, since the controller does not have it.
func (c *catalog) isLost(ctx context.Context, l link) bool {
	return l.hidden != "" && c.client.Record(ctx, []depot.Request{{URL: l.hidden}}) != nil
}

// merge adds a page's links to the locked ones, as far as the lock lets them in.
func (c *catalog) merge(links, live []link) []link {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range live {
		address := depot.WithoutLogin(l.url)
		sameVersion := func(locked link) bool { return locked.Version == l.Version }
		switch at := slices.IndexFunc(links, func(locked link) bool { return locked.url == address || locked.hidden == depot.Hidden(address) }); {
		case at >= 0:
			links[at].url, links[at].hidden = l.url, ""
			l = links[at]
		case c.terms.Strict():
			continue
		case c.locked[l.Name] != nil && !c.releaseAll && !c.released[l.Name] && !slices.ContainsFunc(c.locked[l.Name], sameVersion):
			c.withheld[l.Name] = true
			continue
		default:
			links = append(links, l)
		}
		c.known[sameness(l.url)] = l
	}
	return links
}

// release lets the projects that a failure names, or else all, go beyond their locked versions. It reports whether that offers more.
func (c *catalog) release(failure string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	words := strings.FieldsFunc(packaging.Normalize(failure), func(r rune) bool { return r != '-' && (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	named := maps.Clone(c.withheld)
	if maps.DeleteFunc(named, func(name string, _ bool) bool { return !slices.Contains(words, name) }); len(named) == 0 {
		named = c.withheld
	}
	maps.Copy(c.released, named)
	c.withheld = map[string]bool{}
	return len(named) > 0
}

// allAnswered reports whether what pip has not found is known not to exist.
func (c *catalog) allAnswered() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return !c.unanswered
}

// open fetches a file that a page or a requirement leads to.
func (c *catalog) open(ctx context.Context, address *url.URL, access depot.Access) (*depot.Reply, error) {
	described := *address
	described.Path, described.RawPath = strings.TrimSuffix(address.Path, ".metadata"), ""
	c.mu.Lock()
	l, known := c.known[sameness(described.String())]
	fetched, done := c.texts[sameness(address.String())]
	c.mu.Unlock()
	request := depot.Request{URL: address.String(), File: l.Name == "", Access: access}
	switch {
	case done:
		return textReply(fetched.text, ""), nil
	case known && described.Path != address.Path:
		// Under a lock, no page offers PEP 658's metadata, and pip reads the wheel.
		request.File, request.Index, request.Unpinned = false, true, true
	case known:
		request.URL = cmp.Or(l.hidden, l.url)
		request.Package = depot.Package{Name: l.Name, Version: l.Version, Arch: l.Tag, Python: l.attributes["requires-python"]}
		if sum, found := strings.CutPrefix(l.hash, "sha256="); found {
			request.SHA256 = sum
		}
	}
	return c.get(ctx, request)
}

// expect notes the addresses that requirements name, so that the lock has them as they are written.
func (c *catalog) expect() {
	for _, text := range slices.Concat(c.wanted, c.constraints) {
		if address, err := url.Parse(directURL(text)); err == nil && download.IsHTTP(address.String()) && c.known[sameness(address.String())].url == "" {
			c.known[sameness(address.String())] = link{url: newLink(address).url}
		}
	}
}

func textReply(text, mediaType string) *depot.Reply {
	return &depot.Reply{Status: http.StatusOK, Size: int64(len(text)), MediaType: mediaType, ReadCloser: io.NopCloser(strings.NewReader(text))}
}
