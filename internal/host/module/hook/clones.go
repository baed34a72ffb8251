package hook

import (
	"context"
	"slices"
	"sync"

	"muster/internal/host/module"
	"muster/internal/host/module/git/snapshot"
	"muster/internal/host/module/git/standin"
)

// clones serves the repositories of `git clone`, with a stand-in for each call.
type clones struct {
	mu      sync.Mutex
	servers []*standin.Server
}

// add returns the words of git's command, with the settings that lead it to a stand-in.
func (c *clones) add(ctx context.Context, h *module.Host, offers []standin.Offer, words []string) ([]string, error) {
	program, err := h.LookPath("git")
	if err != nil {
		return nil, err
	}
	server, err := standin.Start(ctx, standin.Options{Git: snapshot.Git{Host: h, Program: program}, Open: standin.FromController(h)})
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.servers = append(c.servers, server)
	server.Add(offers...)
	// Unlike variables, options pass through sudo, and reach nothing else in the script.
	var options []string
	for _, setting := range server.Settings() {
		options = append(options, "-c", setting)
	}
	if at := slices.Index(words, GitOptions); at >= 0 {
		words = slices.Replace(words, at, at+1, options...)
	}
	return words, nil
}

func (c *clones) restore(output string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, server := range c.servers {
		output = server.Restore(output)
	}
	return output
}

func (c *clones) close() {
	for _, server := range c.servers {
		server.Close()
	}
}
