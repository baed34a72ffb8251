//go:build integration

package airgap

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"testing"

	"muster/test/testenv"
)

func TestALockOfVersion1ServesTheCommandsThatItListsAndRefusesNothingNew(t *testing.T) {
	t.Parallel()
	u, d := newUpstream(t, nil, func(dir string) http.Handler { return http.FileServer(http.Dir(dir)) }), newDesk(t, nil)
	for _, name := range []string{"listed", "revealed", "looked-up"} {
		testenv.WriteFile(t, u.dir+"/"+name, name)
	}
	testenv.WriteFile(t, d.dir+"/muster.lock", fmt.Sprintf("version 1\nfile %s/listed sha256:%x\n", u.url, sha256.Sum256([]byte("listed"))))
	listed := "command: curl -fsSo first " + u.url + "/listed"
	d.tasks(listed, "shell: curl -fsSo second "+u.url+"/$(echo revealed)", `copy: {dest: third, content: "{{ lookup('url', '`+u.url+`/looked-up') }}"}`)
	d.play("--locked")
	if got := d.read("first") + " " + d.read("second") + " " + d.read("third"); got != "listed revealed looked-up" {
		t.Errorf("got %q", got)
	}
	u.setGone(true)
	d.tasks(listed)
	d.play("--locked", "--modules=python")
}
