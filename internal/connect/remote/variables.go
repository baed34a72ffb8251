package remote

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// variables reads typed settings, and keeps the first error. Of several names, the last that is set wins.
type variables struct {
	get func(string) (value.Value, bool, error)
	// name and pos are those of the variable that was last looked for and found.
	name string
	pos  diag.Pos
	err  error
}

func (v *variables) check(err error) {
	if v.err == nil {
		v.err = diag.At(v.pos, err)
	}
}

func (v *variables) find(names ...string) value.Value {
	v.pos = diag.Pos{}
	for _, name := range slices.Backward(names) {
		found, ok, err := v.get(name)
		v.check(err)
		if err == nil && ok && !value.IsNone(found) && !value.IsOmit(found) {
			v.name, v.pos = name, value.PosOf(found)
			return found
		}
	}
	return nil
}

func (v *variables) text(fallback string, names ...string) string {
	if found := v.find(names...); found != nil {
		return value.Text(found)
	}
	return fallback
}

func (v *variables) number(fallback int, names ...string) int {
	found := v.find(names...)
	if found == nil {
		return fallback
	}
	n, err := strconv.Atoi(strings.TrimSpace(value.Text(found)))
	if err != nil || n < 0 {
		v.check(fmt.Errorf("%s must be a whole number, not %s", v.name, value.Repr(found)))
	}
	return n
}

func (v *variables) flag(fallback bool, names ...string) bool {
	found := v.find(names...)
	if found == nil {
		return fallback
	}
	set, ok := value.ParseBool(found)
	if !ok {
		v.check(fmt.Errorf("%s must be true or false, not %s", v.name, value.Repr(found)))
	}
	return set
}
