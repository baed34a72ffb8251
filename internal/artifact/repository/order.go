package repository

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"slices"
	"strings"

	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/credential"
	"muster/internal/base/nss"
	"muster/internal/host/module"
	"muster/internal/host/module/git"
	"muster/internal/host/module/git/snapshot"
)

// Helper is a host that can fetch a repository for the controller, with its own keys and settings.
type Helper struct {
	Name string
	// Env is the task's environment.
	Env  []string
	Call func(context.Context, *module.Request) (*module.Response, error)
}

func isLoopback(address string) bool {
	server, _ := Server(address)
	return origin.IsLoopback((&url.URL{Host: server}).Hostname())
}

// leadsOutward is also true of a name that only a proxy can resolve.
func leadsOutward(ctx context.Context, address string) bool {
	server, _ := Server(address)
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", (&url.URL{Host: server}).Hostname())
	return !isLoopback(address) && !slices.ContainsFunc(found, nss.IsInward)
}

func orderFor(r git.Repository) git.Order {
	return git.Order{Query: snapshot.Query{URL: r.URL, Version: r.Version, Remote: r.Remote, Refspec: r.Refspec, Depth: r.Depth}, Access: r.Access}
}

// List asks for a repository's refs, and fetches nothing.
func (c Client) List(ctx context.Context, r git.Repository) (snapshot.Listing, error) {
	order := orderFor(r)
	order.ListOnly = true
	supplied, err := c.fill(ctx, nil, order, snapshot.Earlier{})
	return supplied.Listing, err
}

// fill has an order carried out by the first who can, and stores the packs.
func (c Client) fill(ctx context.Context, s *store.Store, order git.Order, earlier snapshot.Earlier) (supplied git.Supplied, err error) {
	keep := func(write func(io.Writer) error) (snapshot.Pack, error) {
		if order.ListOnly {
			return snapshot.Pack{}, write(io.Discard)
		}
		stored, err := c.Fetcher.Receive(s, c.Use, withoutLogin(order.URL), write)
		return snapshot.Pack{Digest: stored.Digest, Size: stored.Size}, err
	}
	var failures []string
	if c.Use.Route.Host == "" {
		if supplied, err = c.onController(ctx, order, earlier, snapshot.Sink{Keep: keep}); err == nil || ctx.Err() != nil {
			return supplied, err
		}
		failures = append(failures, "on the controller, "+err.Error())
	}
	if c.Helper != nil {
		pack, err := keep(func(out io.Writer) (err error) {
			supplied, err = c.Helper.fill(ctx, order, out)
			return err
		})
		// Whatever the host says, its one pack is what it has sent, and no other content of the store.
		if taken := supplied.Snapshot; err == nil && taken != nil && len(taken.Packs) > 0 {
			pack.Tips, taken.Packs = taken.Packs[0].Tips, taken.Packs[:1]
			if taken.Packs[0] = pack; pack.Size == 0 {
				err = errors.New("it has sent no pack")
			}
		}
		if err == nil {
			return supplied, nil
		}
		// The error is not wrapped, or the task's own host would be taken for unreachable.
		failures = append(failures, "on "+c.Helper.Name+", "+err.Error())
	}
	return supplied, &origin.Error{Problem: problemOf(failures), Err: errors.New(credential.MaskText(strings.Join(failures, "; ")))}
}

// problemOf reads git's words. A repository is missing only if all who asked were told so.
func problemOf(failures []string) origin.Problem {
	problem := origin.Missing
	for _, failure := range failures {
		switch {
		case strings.Contains(failure, "Authentication failed"), strings.Contains(failure, "Permission denied"),
			strings.Contains(failure, "could not read Username"), strings.Contains(failure, "error: 403"):
			return origin.Denied
		case !strings.Contains(failure, "' not found") && !strings.Contains(failure, "does not appear to be a git repository"):
			problem = origin.Unreachable
		}
	}
	return problem
}

func (c Client) onController(ctx context.Context, order git.Order, earlier snapshot.Earlier, out snapshot.Sink) (git.Supplied, error) {
	// The task's key, program and options for ssh are the host's.
	here := c.Use.Route.Environment()
	program, err := git.Access{HostKeys: order.HostKeys}.Fetcher(here)
	if err != nil {
		return git.Supplied{}, err
	}
	program.Env = append(program.Env, module.When(c.Insecure, "GIT_SSL_NO_VERIFY=1")...)
	if c.Unvouched {
		if !web.IsWeb(order.URL) || !leadsOutward(ctx, order.URL) {
			return git.Supplied{}, errors.New("an address that a host names is asked only over HTTP, and on another machine")
		}
		// Without a home, git and curl find none of the user's logins.
		program.Env = append(program.Env, "HOME=/nonexistent", "XDG_CONFIG_HOME=/nonexistent", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
			"GIT_CONFIG_COUNT=0", "GIT_ASKPASS=true", "GIT_CONFIG_PARAMETERS='http.followRedirects=false'")
		return order.Fill(ctx, program, earlier, out)
	}
	// A helper of the user's would keep the task's password.
	if web.IsWeb(order.URL) && credential.InURL(order.URL) {
		program.Env = append(program.Env, "GIT_CONFIG_PARAMETERS="+strings.TrimSpace(here.Getenv("GIT_CONFIG_PARAMETERS")+" 'credential.helper='"))
	}
	return order.Fill(ctx, program, earlier, out)
}

func (h *Helper) fill(ctx context.Context, order git.Order, out io.Writer) (supplied git.Supplied, _ error) {
	text, err := json.Marshal(order)
	if err != nil {
		return supplied, err
	}
	response, err := h.Call(ctx, &module.Request{
		Module: git.SupplyName, Env: h.Env,
		Inputs: map[string]module.Input{git.SupplyOrder: {Data: text}}, Outputs: map[string]io.Writer{git.SupplyPack: out},
	})
	if err != nil {
		return supplied, err
	} else if response.Result.Flag("failed") {
		return supplied, errors.New(response.Result.Text("msg"))
	}
	if err := json.Unmarshal([]byte(response.Result.Text(git.SupplyAnswer)), &supplied); err != nil {
		return supplied, fmt.Errorf("its answer cannot be read: %w", err)
	}
	if supplied.Snapshot == nil && !supplied.Gone && !order.ListOnly && supplied.Listing.Sum() != order.Known {
		return supplied, errors.New("its answer has no snapshot")
	}
	return supplied, nil
}
