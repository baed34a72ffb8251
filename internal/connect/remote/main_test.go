package remote_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/project/config"
)

// The test binary serves as the agent, as a plain build of muster does.
func TestMain(m *testing.M) {
	if status, ok := remote.Helper(os.Args); ok {
		os.Exit(status)
	}
	os.Exit(m.Run())
}

type vars = map[string]string

func resolve(k remote.Keywords, layers ...vars) (remote.Target, error) {
	get := func(name string) (found value.Value, ok bool, err error) {
		for _, layer := range layers {
			if text, set := layer[name]; set {
				found, ok = value.String(text), true
			}
		}
		return found, ok, nil
	}
	return remote.Resolve("web1", get, k, &remote.Defaults{Connections: config.Default().Connections})
}

func target(t testing.TB, layers ...vars) remote.Target {
	t.Helper()
	resolved, err := resolve(remote.Keywords{}, layers...)
	check(t, err)
	return resolved
}

func newPool(t testing.TB, options remote.Options) *remote.Pool {
	pool := remote.NewPool(options)
	t.Cleanup(pool.Close)
	return pool
}

func open(t testing.TB, pool *remote.Pool, layers ...vars) *remote.Session {
	t.Helper()
	session, err := pool.Session(t.Context(), target(t, layers...))
	check(t, err)
	return session
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func failsWith(t testing.TB, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got the error %v, want one with %q", err, text)
	}
}

func sh(t testing.TB, session *remote.Session, line string) string {
	t.Helper()
	result, err := session.Exec(t.Context(), line, nil)
	check(t, err)
	if result.RC != 0 {
		t.Fatalf("%s: status %d: %s", line, result.RC, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout)
}

func request(name string, args vars) *module.Request {
	return &module.Request{Module: "ansible.builtin." + name, Args: value.From(args).(*value.Dict)}
}

func call(t testing.TB, session *remote.Session, req *module.Request) *value.Dict {
	t.Helper()
	response, err := session.Call(t.Context(), req)
	check(t, err)
	return response.Result
}

func ping(t testing.TB, session *remote.Session) {
	t.Helper()
	equal(t, "ping", call(t, session, request("ping", nil)).Text("ping"), "pong")
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}
