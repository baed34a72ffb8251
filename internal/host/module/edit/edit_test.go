package edit

import (
	"os"
	"strconv"
	"strings"
	"sync"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

func TestConcurrentEditsAreAllKept(t *testing.T) {
	const hosts = 20
	path := t.TempDir() + "/f"
	var calls sync.WaitGroup
	for i := range hosts {
		args := value.From(map[string]any{"path": path, "line": strconv.Itoa(i), "create": true}).(*value.Dict)
		calls.Go(func() { module.Run(t.Context(), Lineinfile(), &module.Request{Args: args}) })
	}
	calls.Wait()
	if content, _ := os.ReadFile(path); strings.Count(string(content), "\n") != hosts {
		t.Errorf("the file holds %q", content)
	}
}

func TestHashedHostIsFoundAgain(t *testing.T) {
	a := hostArgs{Name: "[a.test]:2222", Key: "[a.test]:2222 ssh-ed25519 AAAA", HashHost: true, State: "present"}
	var text string
	for range 2 {
		key, err := a.key()
		if err != nil {
			t.Fatal(err)
		}
		if after := a.apply(text, key); text == "" {
			text = after
		} else if after != text {
			t.Errorf("%q became %q", text, after)
		}
	}
	if a.State = "absent"; !strings.HasPrefix(text, "|1|") || a.apply(text, "") != "" {
		t.Errorf("%q is not hashed, or is not removed", text)
	}
}
