package process

import (
	"os"
	"testing"
)

func TestACommandStartsInTheEnvironment(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/tell", []byte("#!/bin/sh\necho $OWN $INHERITED *\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("OWN", "process")
	t.Setenv("INHERITED", "kept")
	env := Environment{Dir: dir, Variables: []string{"OWN=first", "OWN=later", "PATH=" + dir}}
	if output, err := env.Command(t.Context(), "tell").Output(); string(output) != "later kept tell\n" {
		t.Errorf("got %q (%v)", output, err)
	}
	if got := env.Get("OWN") + " " + env.Get("INHERITED"); got != "later kept" {
		t.Errorf("got %q", got)
	}
	if err := env.Command(t.Context(), "true").Run(); err == nil {
		t.Error("a program was found outside the environment's PATH")
	}
}

func TestPathsStayAsWrittenInTheProcessesOwnFolder(t *testing.T) {
	for _, c := range []struct{ dir, path, want string }{{"", "./a", "./a"}, {"/work", "./a", "/work/a"}, {"/work", "/a", "/a"}} {
		if got := (Environment{Dir: c.dir}).Path(c.path); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
