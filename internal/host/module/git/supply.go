package git

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/git/snapshot"
	"muster/internal/py/shellwords"
)

// Access is how a host reaches a repository. Its paths are the host's.
type Access struct {
	Executable, KeyFile, SSHOptions string
	// HostKeys is a value for ssh's StrictHostKeyChecking, or "".
	HostKeys string
}

func (a args) access() Access {
	access := Access{Executable: string(a.Executable), KeyFile: string(a.KeyFile), SSHOptions: a.SSHOpts}
	if a.AcceptHostKey {
		access.HostKeys = "no"
	} else if a.AcceptNewHostKey {
		access.HostKeys = "accept-new"
	}
	return access
}

func (a Access) sshCommand(h *module.Host) string {
	return strings.Join(slices.Concat(
		[]string{cmp.Or(h.Getenv("GIT_SSH"), h.Getenv("GIT_SSH_COMMAND"), "ssh"), h.Getenv("GIT_SSH_OPTS"), a.SSHOptions, "-o BatchMode=yes"},
		module.When(a.HostKeys != "", "-o StrictHostKeyChecking="+a.HostKeys),
		module.When(a.KeyFile != "", "-i", shellwords.Quote(a.KeyFile), "-o IdentitiesOnly=yes")), " ")
}

// Fetcher returns the git by which a machine takes snapshots. It adds nothing to the known hosts, and never waits for long.
func (a Access) Fetcher(h *module.Host) (snapshot.Git, error) {
	program, err := h.LookPath(cmp.Or(h.Expand(a.Executable), "git"))
	if err != nil {
		return snapshot.Git{}, errors.New("git is not installed")
	}
	a.KeyFile = h.Expand(a.KeyFile)
	ssh := a.sshCommand(h) + " -o ConnectTimeout=15 -o ServerAliveInterval=20 -o UpdateHostKeys=no"
	if a.HostKeys != "" {
		ssh += " -o 'UserKnownHostsFile=/dev/null ~/.ssh/known_hosts'"
	}
	return snapshot.Git{Host: h, Program: program, Env: []string{"GIT_SSH_COMMAND=" + ssh, "GIT_HTTP_LOW_SPEED_LIMIT=1", "GIT_HTTP_LOW_SPEED_TIME=60"}}, nil
}

// SupplyName is the module by which the controller has a host fetch a repository for it. The input SupplyOrder has an
// Order in JSON, and the output SupplyPack gets the pack. The result's key SupplyAnswer has a Supplied in JSON.
const (
	SupplyName   = "muster.internal.repository"
	SupplyOrder  = "order"
	SupplyPack   = "pack"
	SupplyAnswer = "answer"
)

// Order asks a host for a snapshot.
type Order struct {
	snapshot.Query
	Access
	// Known is the sum of a listing whose snapshot the controller has. ListOnly wants none at all.
	Known    string
	ListOnly bool
}

// Supplied is a host's answer. It has no snapshot if none was needed.
type Supplied struct {
	Listing  snapshot.Listing
	Snapshot *snapshot.Snapshot
	// Gone says that the repository no longer has the pinned commit.
	Gone bool
}

// Supply is the module that SupplyName describes.
func Supply() *module.Module {
	return module.Define(SupplyName, func(_ context.Context, h *module.Host, _ struct{}) (module.Plan, error) {
		if h.Output(SupplyPack) == nil {
			return module.Plan{}, errors.New("this module is for muster's own use")
		}
		return module.Plan{Apply: func(ctx context.Context, result *module.Result) error {
			supplied, err := supply(ctx, h)
			if err != nil {
				return err
			}
			answer, err := json.Marshal(supplied)
			result.Data = map[string]string{SupplyAnswer: string(answer)}
			return err
		}}, nil
	}).Stoppable()
}

func supply(ctx context.Context, h *module.Host) (supplied Supplied, _ error) {
	text, err := h.Open(ctx, SupplyOrder)
	if err != nil {
		return supplied, err
	}
	defer text.Close()
	var order Order
	if err := json.NewDecoder(text).Decode(&order); err != nil {
		return supplied, err
	}
	git, err := order.Fetcher(h)
	if err != nil {
		return supplied, err
	}
	keep := func(write func(io.Writer) error) (snapshot.Pack, error) {
		return snapshot.Pack{}, write(h.Output(SupplyPack))
	}
	return order.Fill(ctx, git, snapshot.Earlier{}, snapshot.Sink{Keep: keep, Single: true})
}

// Fill carries an order out on this machine.
func (o Order) Fill(ctx context.Context, git snapshot.Git, earlier snapshot.Earlier, packs snapshot.Sink) (supplied Supplied, err error) {
	if supplied.Listing, err = snapshot.List(ctx, git, o.Query); err != nil || o.ListOnly || supplied.Listing.Sum() == o.Known {
		return supplied, err
	}
	supplied.Snapshot, err = snapshot.Take(ctx, git, o.Query, supplied.Listing, earlier, packs)
	if errors.Is(err, snapshot.ErrGone) {
		return Supplied{Gone: true}, nil
	}
	return supplied, err
}
