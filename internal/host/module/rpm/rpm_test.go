package rpm

import (
	"cmp"
	"fmt"
	"testing"
)

// The order is that of rpm 4.18's labelCompare.
func TestVersionsAreOrdered(t *testing.T) {
	ascending := []string{"1~~", "1~rc1", "1", "1^git", "1a", "1.0", "1.2-9.el9", "1.2-10.el9", "1.10", "99999999999999999999", "1:0.1"}
	for i, a := range ascending {
		for j, b := range ascending {
			if got := ParseEVR(a).Compare(ParseEVR(b)); got != cmp.Compare(i, j) {
				t.Errorf("%s against %s gives %d", a, b, got)
			}
		}
	}
	for a, b := range map[string]string{"1.01": "1_1", "0:2": "2", "2-5": "2"} {
		if ParseEVR(a).Compare(ParseEVR(b)) != 0 {
			t.Errorf("%s differs from %s", a, b)
		}
	}
}

func TestSelect(t *testing.T) {
	packages := []Package{
		{Name: "python3", EVR: ParseEVR("3.9.18-3.el9"), Arch: "x86_64"},
		{Name: "python3.11", EVR: ParseEVR("3.11.7-1.el9"), Arch: "x86_64"},
		{Name: "java-11", EVR: ParseEVR("1:11.0-2"), Arch: "i686"},
		{Name: "java", EVR: ParseEVR("11-2"), Arch: "noarch"},
	}
	for spec, want := range map[string]string{
		"python3.11":            "[python3.11-3.11.7-1.el9.x86_64]",
		"python3.x86_64":        "[python3-3.9.18-3.el9.x86_64]",
		"python3-3.9.18-3.el9":  "[python3-3.9.18-3.el9.x86_64]",
		"python3-3.9*":          "[python3-3.9.18-3.el9.x86_64]",
		"python3-3.9":           "[]",
		"java-11":               "[java-11-1:11.0-2.i686]",
		"java-11-2":             "[java-11-2.noarch]",
		"java-11-11.0":          "[java-11-1:11.0-2.i686]",
		"java-11-0:11.0-2.i686": "[]",
		"py*11*el9*":            "[python3.11-3.11.7-1.el9.x86_64]",
		"Java":                  "[]",
		"java >= 11":            "[]",
	} {
		if got, _ := Select(packages, spec); fmt.Sprint(got) != want {
			t.Errorf("%s selects %v", spec, got)
		}
	}
}
