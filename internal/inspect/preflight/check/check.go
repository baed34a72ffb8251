// Package check gives the wants of a survey their outcomes, asking once for each distinct reference.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"muster/internal/artifact"
	"muster/internal/artifact/lockfile"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/inspect/preflight"
)

const (
	parallelChecks = 16
	// askTimeout bounds a check that downloads nothing.
	askTimeout = 45 * time.Second
)

// Options say what the wants are held to.
type Options struct {
	// Fetching has the run's store, registries and bundle. Its pins and events are not used.
	Fetching artifact.Options
	Pool     *remote.Pool
	// Lock, when set, has the digests that references must come to. Unless Adds is set, it must list them all.
	Lock *lockfile.Lock
	Adds bool
	// Locking downloads every file for its digest, and the images that nothing else could fetch later.
	Locking bool
	// Offline says that the run is refused for what needs a network, so no package's repository is asked.
	Offline bool
	// Unserved are those of the survey.
	Unserved []*preflight.Want
	// Mask removes the run's secrets from text.
	Mask func(string) string
}

type checker struct {
	Options
	// pinned answers as the run's own fetcher would, and live as the origins do now.
	pinned, live *artifact.Fetcher
}

// Wants checks those wants that have no outcome yet.
func Wants(ctx context.Context, wants []*preflight.Want, o Options) error {
	fetching := o.Fetching
	fetching.Observer, fetching.Pins, fetching.Locking = nil, nil, o.Adds
	if !o.Locking {
		fetching.Patience = impatient()
	}
	pinning := fetching
	if o.Lock != nil {
		pinning.Pins = readOnly{lockfile.Pins{Lock: o.Lock, Adds: o.Adds}}
	}
	fetching.Bundle = nil
	c := &checker{o, artifact.New(pinning), artifact.New(fetching)}
	defer c.pinned.Close()
	defer c.live.Close()

	c.packages(ctx, wants)
	each(distinct(wants), func(same []*preflight.Want) { c.check(ctx, same) })
	if o.Locking {
		refuseAmbiguous(wants)
	}
	each(slices.Concat(wants, o.Unserved), func(w *preflight.Want) { c.downgrade(ctx, w) })
	return context.Cause(ctx)
}

// impatient tries once more, where a deployment would go on for minutes.
func impatient() origin.Patience { return origin.Patience{Attempts: 2, LongestWait: 5 * time.Second} }

type readOnly struct{ lockfile.Pins }

func (readOnly) Record(store.Entry) {}

func each[T any](all []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(parallelChecks)
	for _, one := range all {
		group.Go(func() error {
			work(one)
			return nil
		})
	}
	_ = group.Wait() // no work fails
}

// distinct groups the wants that make the same request, an image's platform aside. Of the hosts that fetch
// for themselves the first stands for all, unless the address means each host itself.
func distinct(wants []*preflight.Want) (groups [][]*preflight.Want) {
	places := map[string]int{}
	for _, w := range wants {
		if w.Outcome.Verdict != "" {
			continue
		}
		from := w.Use.Route.Host
		if !w.Served && from != "" && !meansItself(w) {
			from = "the first host"
		}
		key := fmt.Sprintf("%q", []any{w.Kind, w.Reference, from, w.Use.Route.Env, credentials(w), fmt.Sprint(w.Served, w.Unlockable)})
		if _, seen := places[key]; !seen {
			places[key], groups = len(groups), append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], w)
	}
	return groups
}

func (c *checker) check(ctx context.Context, same []*preflight.Want) {
	if !c.Locking && c.Lock == nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, askTimeout)
		defer cancel()
	}
	// All platforms are asked for along one route and as one task, so they share one look at a tag.
	use, outcomes := same[0].Use, map[string]preflight.Outcome{}
	use.Task, use.Mask = same[0], same[0].Secrets.After(c.Mask)
	use.Hidden = slices.ContainsFunc(same, func(w *preflight.Want) bool { return w.NoLog })
	var nearest []string
	for _, w := range same {
		outcome, known := outcomes[w.Platform]
		if !known {
			outcome = c.outcome(ctx, w, use)
			if outcome.Verdict == preflight.Missing && outcome.Reason == "" && w.Image != nil {
				if nearest == nil {
					nearest = c.nearestTags(ctx, w, use)
				}
				outcome.NearestTags = nearest
			}
			outcomes[w.Platform] = outcome
		}
		if w.Outcome = outcome; outcome.Obstacle != "" {
			w.Served, w.Obstacle = false, outcome.Obstacle
		}
	}
}

func (c *checker) outcome(ctx context.Context, w *preflight.Want, use artifact.Use) preflight.Outcome {
	if w.Repo != nil {
		return c.repository(ctx, w, use)
	}
	if c.Lock == nil || w.Unlockable {
		return outcomeOf(c.ask(ctx, c.live, w, use, false))
	}
	locked, listed := c.Lock.Find(w.Ref)
	switch {
	case !listed && !c.Adds:
		return c.notListed()
	case w.Served || c.Locking:
		return outcomeOf(c.ask(ctx, c.pinned, w, use, c.Locking || listed))
	}
	// The host will fetch this itself, so all that can be done is to see that the origin still agrees.
	outcome := outcomeOf(c.ask(ctx, c.live, w, use, listed))
	if outcome.Verdict == preflight.Found && listed && outcome.Digest != locked.Digest {
		return preflight.Outcome{Verdict: preflight.Missing, Reason: "changed", Detail: fmt.Sprintf(
			"it is locked to %s but is now %s, and this task fetches it by means that muster cannot stand in for", locked.Digest, outcome.Digest)}
	}
	if outcome.Verdict == preflight.Unverified && c.Fetching.Bundle != nil {
		outcome.Verdict, outcome.Detail = preflight.Missing, "this task fetches it by means that a bundle cannot serve, and "+outcome.Detail
	}
	return outcome
}

func (c *checker) notListed() preflight.Outcome {
	return preflight.Outcome{Verdict: preflight.Missing, Reason: "not listed", Detail: c.Lock.Path + " does not list it; `muster lock` adds it"}
}

// downgrade keeps a failure from blocking when the run may not meet it.
func (c *checker) downgrade(ctx context.Context, w *preflight.Want) {
	if w.Otherwise != nil && !w.Verified() {
		w.Outcome = *w.Otherwise
	}
	// Docker Hub denies a request for an image that only the host has.
	if (w.Blocks(false) || c.Offline && w.SureToNeedNetwork() || w.Image != nil && w.Outcome.Reason == string(origin.Denied)) && w.Condition == nil && c.hostNeedsNothing(ctx, w) {
		w.Condition = &value.Unknown{Task: "what the host has already"}
	}
}

func (c *checker) onHost(ctx context.Context, w *preflight.Want, command string) (remote.ExecResult, error) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	session, err := c.Pool.Session(ctx, w.Target)
	if err != nil {
		return remote.ExecResult{}, err
	}
	return session.Exec(ctx, command, nil)
}

func outcomeOf(digest string, err error) preflight.Outcome {
	if err == nil {
		return preflight.Outcome{Verdict: preflight.Found, Digest: digest}
	}
	if named, ok := errors.AsType[*artifact.Error](err); ok {
		err = named.Err
	}
	outcome := preflight.Outcome{Verdict: preflight.Unverified, Reason: string(origin.Unreachable), Detail: err.Error()}
	failure, ok := errors.AsType[*origin.Error](err)
	if !ok {
		return outcome
	}
	switch outcome.Reason = string(failure.Problem); failure.Problem {
	case origin.Missing:
		outcome.Verdict, outcome.Reason = preflight.Missing, ""
	case origin.WrongPlatform:
		outcome.Verdict, outcome.Reason, outcome.Platforms = preflight.WrongPlatform, "", failure.Platforms
	case origin.Mismatch, origin.Invalid:
		outcome.Verdict = preflight.Missing
	}
	return outcome
}
