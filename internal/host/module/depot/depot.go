// Package depot is a package manager's way to the controller, which fetches each index and package once for all hosts,
// and holds them to a lock file. Its other half is package run/action/packages.
package depot

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/internal/host/module"
)

// The inputs that the controller offers, each with what it is asked and what it answers, in JSON.
const (
	// TermsInput holds the Terms.
	TermsInput = "depot terms"
	// ListingInput answers a system's name with a Listing.
	ListingInput = "depot listing"
	// GetInput answers a Request with a Reply on one line, and then the content.
	GetInput = "depot get"
	// SourceInput hears of a Source.
	SourceInput = "depot source"
)

// Terms say what the downloads are held to.
type Terms struct {
	// Held says that a lock file or a bundle answers, and Adds that what it lacks is fetched and added.
	Held, Adds bool
	// Files says that it answers for a Request's File at least.
	Files bool
	// Lock is its path.
	Lock string
}

// Strict reports whether nothing can be had but what is listed.
func (t Terms) Strict() bool { return t.Held && !t.Adds }

// Listing is what the lock has of one package manager.
type Listing struct {
	// Sources are the Text of those that were recorded on the same system.
	Sources           []string
	Indexes, Packages []Listed
}

// Listed is an entry of the lock. Its URL is as Hidden gives it if it holds a secret.
type Listed struct {
	URL, Digest string
	Package
}

// Package identifies one in its manager's words.
type Package struct {
	Name, Version, Arch string
	// Python is the versions of Python that one of pip's requires.
	Python string
}

// Source is a repository that a host has used.
type Source struct {
	// System tells apart the hosts that cannot use each other's repositories.
	System string
	// Text describes it as its manager likes. In the lock file, a URL in it that holds a secret is as Hidden gives it.
	Text string
}

// Hidden returns what stands in a lock for a URL that holds a secret.
func Hidden(address string) string {
	return fmt.Sprintf("%s%x", HiddenPrefix, sha256.Sum256([]byte(address)))
}

// HiddenPrefix begins what Hidden returns.
const HiddenPrefix = "hidden:"

// Request asks for one file of a repository.
type Request struct {
	URL string
	// Index is set for all but a package. Unpinned is for an index that is never locked, such as a list of mirrors.
	Index, Unpinned bool
	// File is for what a task names by its address, and Page for an Unpinned page of links, as pip reads them.
	File, Page bool
	Package
	// SHA256, when set, is what the content has to match.
	SHA256 string
	Access
	// Have and Since are the digest and the date of the host's copy, which is not sent again. With NoContent, none is.
	Have      string
	Since     time.Time
	NoContent bool
}

// Access is how the host's own configuration reaches a repository.
type Access struct {
	Username, Password string
	Insecure           bool
	// These apply only where the host itself makes the request. The last three are its files.
	Proxy, CA, ClientCert, ClientKey string
}

// Reply is the answer to a Request. The caller closes it.
type Reply struct {
	// Status is HTTP's. What the lock does not list is not found, and a server that cannot be reached is a bad gateway.
	Status int
	// Cause explains a status other than 200 and 304.
	Cause string
	// Size is negative when it is not known, and Digest empty.
	Size     int64
	Digest   string
	Modified time.Time
	// URL is where redirects have led, for a Page. MediaType is for a gateway to pass on.
	URL, MediaType string
	// AskOrigin says that the address means the host itself. Get has then done so.
	AskOrigin bool

	io.ReadCloser `json:"-"`
}

// Err is nil for a reply that has the file, or says that it has not changed.
func (r *Reply) Err(address string) error {
	if r.Status == http.StatusOK || r.Status == http.StatusNotModified {
		return nil
	}
	return fmt.Errorf("cannot fetch %s: %s", WithoutLogin(address), r.Cause)
}

// Client speaks to the controller for one call. It is safe for concurrent use.
type Client struct {
	Terms
	h *module.Host
}

// Open returns nil when the host is to fetch for itself.
func Open(ctx context.Context, h *module.Host) (*Client, error) {
	if !h.HasInput(TermsInput) {
		return nil, nil
	}
	terms, err := h.Open(ctx, TermsInput)
	if err != nil {
		return nil, err
	}
	defer terms.Close()
	c := &Client{h: h}
	return c, json.NewDecoder(terms).Decode(&c.Terms)
}

func (c *Client) ask(ctx context.Context, input string, question, answer any) (io.ReadCloser, error) {
	text, err := json.Marshal(question)
	if err != nil {
		return nil, err
	}
	stream, err := c.h.Ask(ctx, input, string(text))
	if err != nil {
		return nil, err
	}
	rest := bufio.NewReaderSize(stream, 64<<10)
	line, err := rest.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, answer)
	}
	if err != nil {
		stream.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{rest, stream}, nil
}

// Listing returns what the lock has now.
func (c *Client) Listing(ctx context.Context, system string) (listing Listing, err error) {
	rest, err := c.ask(ctx, ListingInput, system, &listing)
	if err == nil {
		rest.Close()
	}
	return listing, err
}

// Note adds a source to the lock, if that is being recorded.
func (c *Client) Note(ctx context.Context, source Source) error {
	rest, err := c.ask(ctx, SourceInput, source, new(bool))
	if err == nil {
		rest.Close()
	}
	return err
}

// Get asks for a file. An error means that the controller did not answer.
func (c *Client) Get(ctx context.Context, r Request) (*Reply, error) {
	reply := &Reply{}
	content, err := c.ask(ctx, GetInput, r, reply)
	if err != nil {
		return nil, err
	}
	if reply.ReadCloser = content; reply.AskOrigin {
		content.Close()
		return Fetch(ctx, c.h, r), nil
	}
	return reply, nil
}

const parallelRecords = 8

// RecordOrWarn is Record for packages without which this host has done. A preflight refuses the host that needs one.
func (c *Client) RecordOrWarn(ctx context.Context, requests []Request) error {
	if err := c.Record(ctx, requests); err != nil {
		c.h.Warn("Not all that this host has already is recorded: %v", err)
	}
	return ctx.Err()
}

// Record has the lock list files that this host does not need. It tries them all, and returns the first failure.
func (c *Client) Record(ctx context.Context, requests []Request) error {
	var group errgroup.Group
	group.SetLimit(parallelRecords)
	for _, r := range requests {
		group.Go(func() error {
			r.NoContent = true
			reply, err := c.Get(ctx, r)
			if err != nil {
				return err
			}
			defer reply.Close()
			return reply.Err(r.URL)
		})
	}
	return group.Wait()
}
