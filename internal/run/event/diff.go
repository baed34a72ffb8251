package event

import (
	"slices"
	"strings"

	"muster/internal/base/value"
)

// oldValue keeps a line in a diff whose only change is masked.
const oldValue = " (old value)"

// diff masks the `diff` of a result. A secret's old value is not known, so it is found by the place of the new one.
func (r redactor) diff(v value.Value) (value.Value, bool) {
	if list, ok := v.(*value.List); ok {
		return list.Map(r.diff)
	}
	masked, changed := r.value(v)
	sides, ok := v.(*value.Dict)
	if !ok || r.audience == trusted {
		return masked, changed
	}
	set := func(key string, side value.Value) {
		if now, _ := masked.(*value.Dict).Get(key); !value.Equal(now, side) {
			masked, changed = masked.(*value.Dict).Copy().Set(key, side), true
		}
	}
	before, _ := sides.Get("before")
	after, _ := sides.Get("after")
	old, hadText := before.(value.Str)
	if text, hasText := after.(value.Str); hadText || hasText {
		oldText, newText := r.texts(old, text)
		if hadText {
			set("before", value.String(oldText))
		}
		if hasText {
			set("after", value.String(newText))
		}
	} else if changed && sides.Dict("before") != nil && sides.Dict("after") != nil {
		set("before", r.oldState(sides.Dict("before"), sides.Dict("after")))
	}
	if prepared := masked.(*value.Dict).Text("prepared"); prepared != "" {
		set("prepared", value.String(maskLines(prepared, assigned(prepared))))
	}
	return masked, changed
}

// oldState masks the side of a diff that is data wherever the other side has a secret.
func (r redactor) oldState(before, after *value.Dict) *value.Dict {
	out := before.Copy()
	for key, old := range before.All() {
		now, found := after.GetKey(key)
		if _, secret := r.value(now); !found || !secret || value.Equal(old, now) {
			continue
		}
		was, wasDict := old.(*value.Dict)
		if is, isDict := now.(*value.Dict); wasDict && isDict {
			out.SetKey(key, r.oldState(was, is))
		} else {
			out.SetKey(key, value.String(Mask+oldValue))
		}
	}
	return r.dict(out)
}

// texts masks two versions of a file so that they differ in the same lines as before.
func (r redactor) texts(before, after value.Str) (old, now string) {
	oldSpans, newSpans := append(r.spans(before), assigned(before.S)...), append(r.spans(after), assigned(after.S)...)
	if len(oldSpans)+len(newSpans) == 0 {
		return before.S, after.S
	}
	if parts := after.SecretSpans(); len(parts) == 1 && parts[0].End-parts[0].Start == len(after.S) {
		switch before.S {
		case "":
			return "", Mask + "\n"
		case after.S:
			return Mask + "\n", Mask + "\n"
		}
		return Mask + oldValue + "\n", Mask + "\n"
	}
	oldLines, newLines := strings.Split(before.S, "\n"), strings.Split(after.S, "\n")
	oldMasked, newMasked := strings.Split(maskLines(before.S, oldSpans), "\n"), strings.Split(maskLines(after.S, newSpans), "\n")
	file := newVersion(newLines, newMasked, oldLines)
	for i, line := range newLines {
		newMasked[i] = file.masked[line]
	}
	var unplaced []int
	for i, line := range oldLines {
		if masked, stays := file.masked[line]; stays {
			oldMasked[i] = masked
		} else if masked, found := file.counterpart(oldMasked[i]); found {
			oldMasked[i] = masked
		} else if strings.TrimSpace(line) != "" && !file.plainSettings[setting(line)] {
			unplaced = append(unplaced, i)
		}
	}
	// A new secret that replaces no line of its own kind may replace any.
	if len(file.unmatched) > 0 {
		for _, i := range unplaced {
			oldMasked[i] = Mask
		}
	}
	for i, line := range oldLines {
		if _, stays := file.masked[line]; !stays && file.shown[oldMasked[i]] {
			oldMasked[i] += oldValue
		}
	}
	return strings.Join(oldMasked, "\n"), strings.Join(newMasked, "\n")
}

// version is the new side of a diff.
type version struct {
	// masked gives each line's masked form, and shown holds those forms.
	masked map[string]string
	shown  map[string]bool
	// secretLines has the masked lines by the setting that they start with; plainSettings has those of the other lines.
	secretLines   map[string]*secretLines
	plainSettings map[string]bool
	// unmatched holds the settings of new secret lines for which no old line has been found.
	unmatched map[string]bool
}

func newVersion(lines, masked, oldLines []string) *version {
	v := &version{map[string]string{}, map[string]bool{}, map[string]*secretLines{}, map[string]bool{}, map[string]bool{}}
	old, listed := make(map[string]bool, len(oldLines)), map[string]bool{}
	for _, line := range oldLines {
		old[line] = true
	}
	for i, line := range lines {
		if known, met := v.masked[line]; !met || known == line {
			v.masked[line], v.shown[masked[i]] = masked[i], true
		}
		name := setting(masked[i])
		if masked[i] == line {
			v.plainSettings[name] = name != ""
			continue
		}
		if v.secretLines[name] == nil {
			v.secretLines[name] = &secretLines{tails: map[string]string{}}
		}
		if !listed[masked[i]] {
			listed[masked[i]] = true
			v.secretLines[name].add(masked[i])
		}
		if !old[line] {
			v.unmatched[name] = true
		}
	}
	return v
}

// counterpart masks an old line that starts like a new one with a secret, from where that has it or the two part.
func (v *version) counterpart(old string) (masked string, found bool) {
	name := setting(old)
	if name == "" || v.secretLines[name] == nil {
		return "", false
	}
	delete(v.unmatched, name)
	lines := v.secretLines[name]
	for _, length := range slices.Backward(lines.lengths) {
		if length > len(old) {
			continue
		}
		if tail, known := lines.tails[old[:length]]; known {
			if !strings.HasSuffix(old[length:], tail) {
				tail = ""
			}
			return old[:length] + Mask + tail, true
		}
	}
	return name + Mask, true
}

// secretLines are masked lines, as what follows the last mask by what is before the first. The latest of a kind counts.
type secretLines struct {
	tails map[string]string
	// lengths are those of the keys, in order.
	lengths []int
}

func (s *secretLines) add(masked string) {
	head, _, _ := strings.Cut(masked, Mask)
	s.tails[head] = masked[strings.LastIndex(masked, Mask)+len(Mask):]
	if at, known := slices.BinarySearch(s.lengths, len(head)); !known {
		s.lengths = slices.Insert(s.lengths, at, len(head))
	}
}

// setting returns a line up to the sign or space after its first word, or "" if it has none before a mask.
func setting(line string) string {
	line, _, _ = strings.Cut(line, Mask)
	lead := len(line) - len(strings.TrimLeft(line, " \t-"))
	end := strings.IndexAny(line[lead:], " \t=:>")
	// The sign that ends a line of base64 is no setting's.
	if end <= 0 || end >= 40 {
		return ""
	}
	return line[:lead+end+1]
}
