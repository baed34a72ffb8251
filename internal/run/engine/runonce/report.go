package runonce

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/project/vars"
	"muster/internal/run/engine/staging"
)

const (
	shownHosts    = 10
	shownVariants = 10
	shownText     = 200
)

// describe lists each variant's hosts, and the parts in which the variants differ.
func (c *comparison) describe() string {
	var out strings.Builder
	fmt.Fprintf(&out, "%d variants:", len(c.variants))
	shown := c.variants[:min(len(c.variants), shownVariants)]
	for _, v := range shown {
		var names []string
		for _, h := range v.hosts[:min(len(v.hosts), shownHosts)] {
			names = append(names, h.Name)
		}
		if more := len(v.hosts) - len(names); more > 0 {
			names = append(names, fmt.Sprintf("and %d more", more))
		}
		fmt.Fprintf(&out, "\n  on %s:", strings.Join(names, ", "))
		for i, p := range v.parts {
			if slices.ContainsFunc(shown, func(other *variant) bool { return i >= len(other.parts) || other.parts[i].text != p.text }) {
				fmt.Fprintf(&out, "\n    %s: %s", p.name, c.describePart(v, p, shown))
			}
		}
	}
	return out.String()
}

// describePart quotes only a condition's outcome and where a download goes. Ansible would not show the arguments, which
// may hold secrets that nothing marks as such, so of the rest it names the variables that differ.
func (c *comparison) describePart(v *variant, p part, shown []*variant) string {
	noLog := c.step.Event.NoLog
	private := noLog || p.opaque || slices.ContainsFunc(p.read, func(r reading) bool { return credential.Name(r.name) })
	if !private && (p.name == conditionPart || v.kind().Fetches() && slices.Contains([]string{"url", "src", "dest"}, p.name)) {
		text := credential.MaskURL(p.text)
		if len(text) > shownText {
			text = strings.ToValidUTF8(text[:shownText], "") + "..."
		}
		return text
	}
	var causes []string
	for _, r := range p.read {
		differs := slices.ContainsFunc(shown, func(other *variant) bool {
			return !(&blend{base: other.side, donor: other.side, reader: v.side}).gives([]reading{r})
		})
		if cause := describeReading(r, noLog); differs && !slices.Contains(causes, cause) {
			causes = append(causes, cause)
		}
	}
	if causes == nil {
		return "its own"
	}
	return "from " + strings.Join(causes, ", ")
}

var versionText = regexp.MustCompile(`^v?[0-9]{1,4}(\.[0-9]{1,4}){0,3}$`)

// describeReading gives a variable's value only where that is a platform or a version. Under no_log a bare
// number is none, since it may be a PIN.
func describeReading(r reading, noLog bool) string {
	name := r.name
	if r.isFact {
		name = "ansible_facts." + name
	}
	if r.value == nil {
		return name + " (undefined)"
	}
	text, _ := r.value.(value.Str)
	platform := vars.FactMarks(strings.TrimPrefix(r.name, "ansible_")).Has(value.Platform) || staging.CPUOf(text.S) != ""
	shown := value.Text(r.value)
	version := versionText.MatchString(shown) && (!noLog || strings.Contains(shown, "."))
	if !text.Marks.Has(value.Secret) && !credential.Name(name) && (platform || version) {
		return name + "=" + shown
	}
	return name
}
