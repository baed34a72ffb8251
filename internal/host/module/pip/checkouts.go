package pip

import (
	"cmp"
	"context"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/git"
	"muster/internal/host/module/git/snapshot"
	"muster/internal/host/module/git/standin"
)

// Checkout returns the repository of an address such as git+https://example.org/tool.git@v1#egg=tool.
func Checkout(address string) (git.Repository, bool) {
	address, _, _ = strings.Cut(address, "#")
	address, marked := strings.CutPrefix(address, "git+")
	scheme, rest, _ := strings.Cut(address, "://")
	server, path, _ := strings.Cut(rest, "/")
	r := git.Repository{URL: address, Version: snapshot.Head, Remote: "origin"}
	if at := strings.LastIndexByte(path, '@'); at >= 0 {
		revision, _ := url.PathUnescape(path[at+1:]) // one that is not valid is then taken as it is
		r.URL, r.Version = scheme+"://"+server+"/"+path[:at], cmp.Or(revision, path[at+1:])
	}
	if strings.HasPrefix(r.Version, "refs/") {
		r.Refspec = r.Version
	}
	return r, server != "" && r.Version != "" && (marked || scheme == "git") && among("http https ssh git", scheme)
}

// checkoutsIn returns the addresses of the repositories that pip has said it collects.
func checkoutsIn(said string) (addresses []string) {
	for _, found := range regexp.MustCompile(`(?m)^\s*Collecting .*?\b(git(?:\+\w+)?://\S+)`).FindAllStringSubmatch(said, -1) {
		// pip hides a login, without which the address is not the one that git is given.
		if !strings.Contains(found[1], "****@") {
			addresses = append(addresses, found[1])
		}
	}
	return addresses
}

// checkouts serves the repositories that pip has git clone.
type checkouts struct {
	host *module.Host
	// server is nil on a host that has no git, which pip reports if it needs one.
	server *standin.Server
	asked  map[git.Repository]bool
}

// serveCheckouts returns nil when the controller serves no repositories.
func serveCheckouts(ctx context.Context, h *module.Host, requirements []string) (*checkouts, error) {
	if !h.HasInput(standin.OffersInput) {
		return nil, nil
	}
	c := &checkouts{host: h, asked: map[git.Repository]bool{}}
	if program, absent := h.LookPath("git"); absent == nil {
		var err error
		if c.server, err = standin.Start(ctx, standin.Options{Git: snapshot.Git{Host: h, Program: program}, Open: standin.FromController(h)}); err != nil {
			return nil, err
		}
	}
	_, err := c.offer(ctx, requirements)
	return c, err
}

// offer asks the controller for the repositories among some requirements, and reports whether any was new.
func (c *checkouts) offer(ctx context.Context, requirements []string) (added bool, _ error) {
	for _, text := range requirements {
		wanted, isCheckout := Checkout(directURL(text))
		if !isCheckout || c.server == nil || c.asked[wanted] {
			continue
		}
		c.asked[wanted] = true
		offers, err := standin.Ask(ctx, c.host, directURL(text))
		if err != nil {
			return added, err
		}
		c.server.Add(offers...)
		added = added || len(offers) > 0
	}
	return added, nil
}

// env leads git to what has been offered. only keeps it from every other server.
func (c *checkouts) env(only bool) []string {
	if c.server == nil {
		return nil
	}
	return c.server.Env(module.When(only, "http://", "https://", "ssh://", "git://")...)
}

func (c *checkouts) restore(text string) string {
	if c.server == nil {
		return text
	}
	return c.server.Restore(text)
}

// close tidies the clones that pip keeps in a folder.
func (c *checkouts) close(kept string) (err error) {
	if c.server == nil {
		return nil
	}
	defer c.server.Close()
	clones, _ := filepath.Glob(filepath.Join(kept, "*", ".git")) // a folder whose name is no pattern has none to find
	for _, clone := range clones {
		err = cmp.Or(err, c.server.Tidy(clone))
	}
	return err
}
