package artifacts

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/repository"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/git"
	"muster/internal/host/module/git/standin"
	"muster/internal/run/action"
)

// Git is the action of ansible.builtin.git.
func Git() action.Action {
	return action.Action{Traits: action.Like(git.Git()), Wraps: true, Async: true, OneCall: true, Run: func(ctx context.Context, t *action.Task) (*value.Dict, error) {
		call := action.Call{Args: t.Args, Async: t.Async}
		if wanted, ok := first[git.Repository](t); ok {
			var err error
			if call.Inputs, err = supplyRepository(ctx, t, wanted.AsLocked()); err != nil {
				return nil, err
			}
		}
		return t.RunModule(ctx, call)
	}}
}

// RepositoryObstacle says why only the task's host can fetch a repository, or returns "".
func RepositoryObstacle(t *action.Task, address string) string {
	if t.ForcePython {
		return "--modules=python"
	}
	return repository.Obstacle(address)
}

// RepositoryClient returns the client that fetches for a task along a route.
func RepositoryClient(t *action.Task, use artifact.Use) (repository.Client, error) {
	c := repository.Client{Fetcher: t.Artifacts, Use: use, Locked: lockfile.AboutIn(t.Pins.Lock)}
	c.Insecure = slices.ContainsFunc(t.Env, func(entry string) bool { return strings.HasPrefix(entry, "GIT_SSL_NO_VERIFY=") })
	var target remote.Target
	var err error
	if use.Route.Host != "" && use.Route.Host != use.Host {
		target, err = t.TargetOf(use.Route.Host)
		target.Become, c.Helper = remote.Become{}, &repository.Helper{Name: use.Route.Host, Env: use.Route.Env}
	} else {
		target, err = t.Target()
		c.Helper = &repository.Helper{Name: use.Host, Env: t.Env}
	}
	c.Helper.Call = func(ctx context.Context, request *module.Request) (*module.Response, error) {
		session, err := t.Pool.Session(ctx, target)
		if err != nil {
			return nil, err
		}
		return session.Call(ctx, request)
	}
	return c, err
}

// Repositories hands repositories to one call of a module. It sends only the packs of those that it has offered.
type Repositories struct {
	task *action.Task
	// named are those of the task's own arguments. Any other is a host's word.
	named []git.Repository

	mu      sync.Mutex
	answers map[git.Repository][]standin.Offer
	packs   map[string]func() (io.ReadCloser, error)
}

// NewRepositories returns nil when the task's host is to fetch all repositories itself.
func NewRepositories(t *action.Task, named ...git.Repository) (*Repositories, error) {
	if via, err := Via(t); err != nil || via == ViaHosts || t.Artifacts.Pinned() && !t.Pins.Newer() {
		return nil, err
	}
	return &Repositories{task: t, named: named, answers: map[git.Repository][]standin.Offer{}, packs: map[string]func() (io.ReadCloser, error){}}, nil
}

// clientFor returns false for an address that is left to the host.
func (r *Repositories) clientFor(address string) (repository.Client, bool, error) {
	t := r.task
	server, isRemote := repository.Server(address)
	if !isRemote {
		return repository.Client{}, false, nil
	}
	use, ok, err := central(t, server, RepositoryObstacle(t, address))
	if !ok {
		return repository.Client{}, false, err
	}
	client, err := RepositoryClient(t, use)
	// With no commit to hold it to, one host must not decide what the others are given.
	if !t.Artifacts.Pinned() && use.Route.Host == "" {
		client.Helper = nil
	}
	target, _ := t.Target() // RepositoryClient or central has found it
	isController := target.IsLocal() || origin.IsLoopback(target.Host)
	client.Unvouched = !isController && !slices.ContainsFunc(r.named, func(named git.Repository) bool { return named.URL == address })
	return client, err == nil, err
}

// Offers returns a repository and its submodules. Without a lock, what the controller cannot fetch is left to the host.
func (r *Repositories) Offers(ctx context.Context, wanted git.Repository) ([]standin.Offer, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if offers, known := r.answers[wanted]; known {
		return offers, nil
	}
	client, served, err := r.clientFor(wanted.URL)
	if !served {
		return nil, err
	}
	tree, err := client.Tree(ctx, wanted)
	pinned := r.task.Artifacts.Pinned()
	if err != nil && (pinned || ctx.Err() != nil) {
		return nil, err
	} else if err != nil && r.task.NoLog {
		r.task.Warnf("Each host fetches for itself in this task, since the controller cannot.")
	} else if err != nil {
		r.task.Warnf("Each host fetches for itself in this task: %v.", strings.TrimSuffix(err.Error(), "."))
	}
	var offers []standin.Offer
	for _, found := range tree {
		offers = append(offers, standin.Offer{Snapshot: found.Snapshot, URL: found.URL, Path: found.Path, Pinned: pinned})
		for _, pack := range found.Packs {
			r.packs[pack.Digest] = func() (io.ReadCloser, error) { return client.Fetcher.Send(client.Use, found.Entry, pack.Digest) }
		}
	}
	r.answers[wanted] = offers
	return offers, nil
}

// Inputs returns those that package standin reads. named finds the repository that a host's question means.
// A background job cannot ask, so it is given what has been offered so far.
func (r *Repositories) Inputs(background bool, named func(question string) (git.Repository, error)) map[string]module.Input {
	offer := func(ctx context.Context, question string) (io.ReadCloser, error) {
		wanted, err := named(question)
		if err != nil {
			return nil, err
		}
		offers, err := r.Offers(ctx, wanted)
		if err != nil {
			return nil, err
		}
		text, err := json.Marshal(offers)
		return io.NopCloser(bytes.NewReader(text)), err
	}
	inputs := r.packInputs(background)
	inputs[standin.OffersInput] = module.Input{Ask: offer, Open: func(ctx context.Context) (io.ReadCloser, error) { return offer(ctx, "") }}
	return inputs
}

func (r *Repositories) packInputs(background bool) map[string]module.Input {
	if !background {
		return map[string]module.Input{standin.PackInput: {Ask: r.send}}
	}
	inputs := map[string]module.Input{}
	for digest := range r.packs {
		inputs[digest] = module.Input{Open: func(ctx context.Context) (io.ReadCloser, error) { return r.send(ctx, digest) }}
	}
	return inputs
}

func (r *Repositories) send(_ context.Context, digest string) (io.ReadCloser, error) {
	r.mu.Lock()
	open, offered := r.packs[digest]
	r.mu.Unlock()
	if !offered {
		return nil, fmt.Errorf("the controller has offered no pack %q", digest)
	}
	return open()
}

func supplyRepository(ctx context.Context, t *action.Task, wanted git.Repository) (map[string]module.Input, error) {
	served, err := NewRepositories(t, wanted)
	if served == nil {
		return nil, err
	} else if _, ok, err := served.clientFor(wanted.URL); !ok {
		return nil, err
	}
	// The host may have the clone and never ask, but a lock file has to hear of it all the same.
	if t.Pins.Adds || t.Async != nil {
		if _, err := served.Offers(ctx, wanted); err != nil {
			return nil, err
		}
	}
	inputs := served.Inputs(t.Async != nil, func(branch string) (git.Repository, error) {
		followed := wanted
		if branch != "" && wanted.Version != "HEAD" {
			return followed, fmt.Errorf("the task does not follow the branch %q", branch)
		} else if branch != "" {
			followed.Version = branch
		}
		return followed, nil
	})
	if t.Artifacts.Pinned() {
		inputs[git.PinnedInput] = module.Input{Data: []byte{}}
	}
	return inputs, nil
}
