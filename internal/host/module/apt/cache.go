package apt

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"os"
	"strings"
	"time"

	"muster/internal/host/module"
)

type retryArgs struct {
	Retries  int `arg:"update_cache_retries" default:"5"`
	MaxDelay int `arg:"update_cache_retry_max_delay" default:"12"`
}

type cacheReport struct {
	Updated bool  `key:"cache_updated"`
	Time    int64 `key:"cache_update_time"`
}

// cacheTime is when the package lists were last fetched.
func cacheTime() time.Time {
	for _, path := range []string{updateStamp, listsDir} {
		if info, err := os.Stat(path); err == nil {
			return info.ModTime()
		}
	}
	return time.Unix(0, 0)
}

func (t *aptTask) refreshCache(ctx context.Context) (*cacheReport, error) {
	before := cacheTime()
	if !t.UpdateCache.Value && t.CacheValidTime == 0 {
		return &cacheReport{Time: before.Unix()}, nil
	}
	if left := float64(t.CacheValidTime) - time.Since(before).Seconds(); left >= module.AheadMargin.Seconds() {
		return &cacheReport{Time: before.Unix()}, nil
	} else if left >= 0 {
		return &cacheReport{Time: before.Unix()}, t.host.NotAhead("depends on the time")
	}
	if !t.host.Check {
		if err := t.updateLists(ctx, t.supply, time.Duration(t.LockTimeout)*time.Second); err != nil {
			return nil, err
		}
	}
	now := cacheTime().Unix()
	return &cacheReport{Updated: t.host.Check || now != before.Unix(), Time: now}, nil
}

// updateLists runs apt-get update, and tries again after growing pauses.
func (r retryArgs) updateLists(ctx context.Context, s *supply, lockTimeout time.Duration) error {
	h := s.host
	if err := h.NeedFork(); err != nil {
		return err
	}
	deadline := time.Now().Add(lockTimeout)
	for failures := 0; ; {
		out, err := s.update(ctx)
		// apt-get exits with 0 when a server cannot be reached.
		if err != nil || out.RC == 0 && !strings.Contains(out.Stderr, "W: Failed to fetch") {
			return err
		}
		pause, reason := 1.0, cmp.Or(strings.TrimSpace(out.Stderr), "unknown reason")
		if strings.Contains(reason, "Unable to lock") {
			if time.Now().After(deadline) || strings.Contains(reason, "Permission denied") {
				return module.Failf("Failed to lock apt for exclusive operation: %s", reason)
			}
		} else {
			if failures++; failures >= r.Retries || s.terms.Strict() {
				return module.Failf("Failed to update apt cache after %d retries: %s", r.Retries, reason)
			}
			h.Warn("Failed to update cache after %d retries due to %s, retrying", failures, reason)
			pause = min(math.Exp2(float64(failures-1)), float64(r.MaxDelay)) + rand.Float64()
		}
		select {
		case <-time.After(time.Duration(pause * float64(time.Second))):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// offer is what the package lists hold under one name.
type offer struct {
	// candidate is the version that apt would choose; it is empty when there is none.
	candidate string
	// versions run from the newest to the oldest. A virtual package has none.
	versions []string
	// fetchable are those that a source has, and not only the host.
	fetchable map[string]bool
}

// askCache runs apt-cache, which takes each name as a name and never as a pattern.
func (t *aptTask) askCache(ctx context.Context, words ...string) (string, error) {
	argv := append([]string{"apt-cache", "-o", "APT::Cmd::Pattern-Only=true"}, t.release()...)
	out, err := succeeded(t.supply.run(ctx, append(argv, words...)...))
	return out.Stdout, err
}

// parsePolicy reads the output of `apt-cache policy NAME...`.
func parsePolicy(output string) map[string]*offer {
	offers, current := map[string]*offer{}, &offer{}
	for line := range strings.Lines(output) {
		words := strings.Fields(strings.Replace(line, "***", "   ", 1))
		switch {
		case len(words) == 1 && line[0] != ' ':
			current = &offer{fetchable: map[string]bool{}}
			offers[strings.TrimSuffix(words[0], ":")] = current
		case len(words) < 2:
		case words[0] == "Candidate:" && words[1] != "(none)":
			current.candidate = words[1]
		case len(line) > 5 && strings.Trim(line[:5], " *") == "" && line[5] != ' ':
			current.versions = append(current.versions, words[0])
		case len(current.versions) > 0 && words[len(words)-1] == "Packages":
			current.fetchable[current.versions[len(current.versions)-1]] = true
		}
	}
	return offers
}

// providersOf lists the packages that provide a virtual one.
func (t *aptTask) providersOf(ctx context.Context, name string) (map[string]bool, error) {
	out, err := t.askCache(ctx, "showpkg", "--", name)
	_, list, _ := strings.Cut(out, "\nReverse Provides:")
	providers := map[string]bool{}
	for line := range strings.Lines(list) {
		if words := strings.Fields(line); len(words) > 0 {
			providers[words[0]] = true
		}
	}
	return providers, err
}
