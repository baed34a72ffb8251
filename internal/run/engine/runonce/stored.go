package runonce

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"muster/internal/base/value"
	"muster/internal/run/journal"
)

const (
	// MaxEncoded bounds what Encode returns, and maxUnpacked what that holds.
	MaxEncoded  = 256 << 10
	maxUnpacked = 16 << 20
	// smallValue is the size up to which the values of a trimmed result stay.
	smallValue = 1 << 10
)

// Encode returns what another command needs to know, secrets included. To stay within MaxEncoded, it trims the largest results.
func (m *Memory) Encode() ([]byte, error) {
	runs := make([]*run, len(m.runs))
	for i, r := range m.runs {
		if runs[i] = new(*r); r.Passing {
			runs[i].Result, runs[i].Secrets = nil, nil
		}
	}
	largest := slices.SortedFunc(slices.Values(runs), func(a, b *run) int { return cmp.Compare(len(b.Result), len(a.Result)) })
	for {
		var out bytes.Buffer
		text, err := json.Marshal(runs)
		zipped := gzip.NewWriter(&out)
		_, _ = zipped.Write(text) // a buffer takes all
		if err = errors.Join(err, zipped.Close()); err != nil || out.Len() <= MaxEncoded && len(text) <= maxUnpacked {
			return out.Bytes(), err
		}
		if len(largest) == 0 || len(largest[0].Result) <= smallValue {
			return nil, fmt.Errorf("%d run_once tasks are too many to remember; have one task do the work of several", len(runs))
		}
		largest[0].trim()
		largest = largest[1:]
	}
}

// trim leaves the small values of what was registered, such as `changed` and `rc`, and the small facts.
func (r *run) trim() {
	small := func(dict *value.Dict) {
		for _, name := range dict.Names() {
			if v, _ := dict.Get(name); len(journal.Pack(v)) > smallValue {
				dict.Delete(name)
			}
		}
	}
	all := r.Result.Dict()
	registered := all.Dict("registered")
	for _, name := range registered.Names() {
		if result := registered.Dict(name); result != nil {
			small(result)
		} else if v, _ := registered.Get(name); len(journal.Pack(v)) > smallValue {
			registered.Delete(name)
		}
	}
	for v := range all.List("parts").All() {
		part, _ := v.(*value.Dict)
		small(part.Dict("ansible_facts"))
		small(part.Dict("layers"))
	}
	r.Result, r.Trimmed = journal.Pack(all), true
}

// Decode takes what Encode has returned in an earlier command.
func (m *Memory) Decode(encoded []byte) error {
	zipped, err := gzip.NewReader(bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(zipped, maxUnpacked+1))
	if err != nil {
		return err
	}
	var runs []*run
	if err := json.Unmarshal(text, &runs); err != nil {
		return err
	}
	for _, r := range runs {
		if r == nil || r.Dir == "" || slices.Contains(r.Files, nil) {
			return errors.New("an entry is incomplete")
		}
		r.earlier = true
	}
	m.runs = runs
	return nil
}
