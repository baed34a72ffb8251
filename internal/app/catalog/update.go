package catalog

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/diag"
)

// A registry cannot compare and swap, so no tag is ever written twice. The index is the tag index.N with the highest N.
// A writer claims a higher N with a tag of its own, claim.N.RANDOM, and goes on only while it sees no rival at or above N.
// Whoever claims later must see either that claim or the index that followed it, so no finished change is lost,
// and the claim of a writer that died is simply outbid. This holds wherever a tag is listed once it has been written.
const (
	indexPrefix = "index."
	claimPrefix = "claim."
	maxRounds   = 30
)

func numberOf(tag, prefix string) int {
	rest, ok := strings.CutPrefix(tag, prefix)
	digits, _, _ := strings.Cut(rest, ".")
	if n, err := strconv.Atoi(digits); ok && err == nil {
		return n
	}
	return 0
}

func highest(tags []string, prefix string) (n int) {
	for _, tag := range tags {
		n = max(n, numberOf(tag, prefix))
	}
	return n
}

// Index reads the index as it is now.
func (c *Catalog) Index(ctx context.Context) (*Index, error) {
	tags, err := c.repository.tags(ctx)
	if err != nil {
		return nil, c.problem(err)
	}
	if highest(tags, indexPrefix) == 0 {
		return nil, diag.Errorf(diag.Pos{}, "nothing has been published in the catalog %s", c.Location).
			WithHelp("Check its name, or use 'muster app publish'.")
	}
	return c.indexAmong(ctx, tags)
}

func (c *Catalog) indexAmong(ctx context.Context, tags []string) (*Index, error) {
	ix := &Index{Version: indexVersion}
	number := highest(tags, indexPrefix)
	if number == 0 {
		return ix, nil
	}
	d, err := c.repository.resolve(ctx, indexPrefix+strconv.Itoa(number))
	if err == nil {
		_, err = c.readConfig(ctx, d, indexFormat(), ix)
	}
	if err == nil {
		err = ix.check()
	}
	return ix, c.problem(err)
}

var errOutbid = errors.New("other publishers kept changing it; try again")

// update changes the index. change may be called again, on an index that already holds its work.
func (c *Catalog) update(ctx context.Context, change func(*Index) error) error {
	for round := 1; ; round++ {
		// What an earlier round wrote may yet be replaced, so finding the work done is then not enough.
		err := c.updateOnce(ctx, change, round == 1)
		if !errors.Is(err, errOutbid) || round == maxRounds {
			return err
		}
		select {
		case <-time.After(mathrand.N(time.Duration(round*round) * 20 * time.Millisecond)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Catalog) updateOnce(ctx context.Context, change func(*Index) error, maySkip bool) error {
	tags, err := c.repository.tags(ctx)
	if err != nil {
		return c.problem(err)
	}
	ix, err := c.indexAmong(ctx, tags)
	if err != nil {
		return err
	}
	before, _ := json.Marshal(ix) // it was decoded from JSON
	if err := change(ix); err != nil {
		return err
	}
	basis, claimed := highest(tags, indexPrefix), highest(tags, claimPrefix)
	if after, _ := json.Marshal(ix); maySkip && claimed <= basis && slices.Equal(before, after) {
		return nil
	}
	return c.problem(c.commit(ctx, ix, basis, max(basis, claimed)+1))
}

// commit makes ix, which was derived from the index numbered basis, the one with the given number.
func (c *Catalog) commit(ctx context.Context, ix *Index, basis, number int) error {
	p := packer{store: c.store}
	top, err := p.manifest(indexFormat(), ix)
	if err != nil {
		return err
	}
	claim := fmt.Sprintf("%s%d.%s", claimPrefix, number, strings.ToLower(rand.Text()[:12]))
	if err := c.push(ctx, p.parts, claim); err != nil {
		return err
	}
	if err := c.confirm(ctx, claim, func(tag string) bool {
		return tag != claim && numberOf(tag, claimPrefix) >= number || numberOf(tag, indexPrefix) > basis
	}); err != nil {
		return err
	}
	final := indexPrefix + strconv.Itoa(number)
	if err := c.repository.push(ctx, c.store, top, final); err != nil {
		return err
	}
	return c.confirm(ctx, final, func(tag string) bool { return numberOf(tag, claimPrefix) > number })
}

func (c *Catalog) confirm(ctx context.Context, written string, isRival func(tag string) bool) error {
	tags, err := c.repository.tags(ctx)
	switch {
	case err != nil:
		return err
	case !slices.Contains(tags, written):
		return diag.Errorf(diag.Pos{}, "the registry does not list the tag %s, which was just written", written).
			WithHelp("Publish to the registry itself, not through a cache or a replica.")
	case slices.ContainsFunc(tags, isRival):
		return errOutbid
	}
	return nil
}
