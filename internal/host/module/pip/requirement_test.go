package pip

import (
	"os"
	"slices"
	"testing"
)

func TestCommasInsideRequirements(t *testing.T) {
	got, err := parseRequirements([]string{"a>=1", "<2", "b[x,y]", "c, d"}, "")
	if want := []requirement{"a>=1,<2", "b[x,y]", "c", "d"}; !slices.Equal(got, want) || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSatisfiedOnlyWhenSure(t *testing.T) {
	env := t.TempDir()
	for folder, metadata := range map[string]string{
		"My_Lib-1.0": "Requires-Dist: base (>=1)\nRequires-Dist: docs; extra == 'docs'\n", "base-2": "", "broken-1": "Requires-Dist: gone\n",
	} {
		dir := env + "/lib/python3.11/site-packages/" + folder + ".dist-info"
		if err := os.MkdirAll(dir, 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(dir+"/METADATA", []byte(metadata), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	for r, want := range map[requirement]bool{
		"my-lib": true, "my.lib==1.0": true, "my-lib==2": false, "my-lib>=1": false, "my-lib[docs]": false, "broken": false, "gone": false, "./base": false,
	} {
		if _, got := satisfiedIn(env, []requirement{r}); got != want {
			t.Errorf("%s: got %t", r, got)
		}
	}
}
