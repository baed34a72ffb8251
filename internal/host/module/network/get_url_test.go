package network

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func run(t *testing.T, m *module.Module, request module.Request, args map[string]any) *value.Dict {
	request.Args = value.From(args).(*value.Dict)
	return module.Run(t.Context(), m, &request).Result
}

func TestBadDownloadLeavesTheOldFile(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/short" {
			w.Header().Set("Content-Length", "100")
		}
		fmt.Fprint(w, "new")
	})
	for want, args := range map[string]map[string]any{
		"did not match":   {"url": url, "checksum": "sha256:00"},
		"Incomplete read": {"url": url + "/short", "force": true},
	} {
		dir := t.TempDir()
		args["dest"] = dir + "/f"
		if err := os.WriteFile(dir+"/f", []byte("old"), 0o644); err != nil {
			t.Fatal(err)
		}
		result := run(t, GetURL(), module.Request{}, args)
		content, _ := os.ReadFile(dir + "/f")
		if left, _ := os.ReadDir(dir); !strings.Contains(result.Text("msg"), want) || string(content) != "old" || len(left) != 1 {
			t.Errorf("got %s, and left %q in %v", value.Repr(result), content, left)
		}
	}
}

func TestCredentialsStayWithTheirServer(t *testing.T) {
	seen := make(chan string, 3)
	record := func(r *http.Request) {
		seen <- r.Header.Get("Authorization") + "|" + r.Header.Get("Private-Token") + "|" + r.Header.Get("Accept")
	}
	other := serve(t, func(_ http.ResponseWriter, r *http.Request) { record(r) })
	first := serve(t, func(w http.ResponseWriter, r *http.Request) {
		record(r)
		http.Redirect(w, r, map[string]string{"/": "/moved", "/moved": other}[r.URL.Path], http.StatusFound)
	})
	run(t, GetURL(), module.Request{}, map[string]any{
		"url": first, "dest": t.TempDir(), "username": "u", "password": "p", "force_basic_auth": true,
		"headers": map[string]string{"Private-Token": "t", "Accept": "a"},
	})
	close(seen)
	for _, want := range []string{"Basic dTpw|t|a", "Basic dTpw|t|a", "||a"} {
		if got := <-seen; got != want {
			t.Errorf("a server saw %q, want %q", got, want)
		}
	}
}

func TestProxyComesFromTheTask(t *testing.T) {
	origin := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "direct") })
	proxy := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "proxied") })
	for exempt, want := range map[string]string{"": "proxied", "7.0.0.1": "proxied", "a.test, 127.0.0.1": "direct", "*": "direct"} {
		request := module.Request{Env: []string{"http_proxy=" + proxy, "no_proxy=" + exempt}}
		if result := run(t, URI(), request, map[string]any{"url": origin, "return_content": true}); result.Text("content") != want {
			t.Errorf("no_proxy=%s gave %s", exempt, value.Repr(result))
		}
	}
}

func TestCertificatesAreChecked(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	for validate, want := range map[bool]string{true: "CERTIFICATE_VERIFY_FAILED", false: "HTTP Error 404"} {
		args := map[string]any{"url": server.URL, "validate_certs": validate, "use_proxy": false}
		if result := run(t, URI(), module.Request{}, args); !strings.Contains(result.Text("msg"), want) {
			t.Errorf("validate_certs=%v gave %s", validate, value.Repr(result))
		}
	}
}

func TestControllerAnswersForTheServer(t *testing.T) {
	const sha1OfNew = "c2a6b03f190dfb2b4aa91f8af8d477a9bc3401dc"
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "new") })
	reply, err := json.Marshal(download.Reply{Status: 200, URL: url, Header: http.Header{"Content-Length": {"3"}}, Sums: map[string]string{"sha1": sha1OfNew}})
	if err != nil {
		t.Fatal(err)
	}
	dest := t.TempDir() + "/f"
	outcome := func(inputs map[string]module.Input) string {
		result := run(t, GetURL(), module.Request{Inputs: inputs}, map[string]any{"url": url, "dest": dest, "force": true})
		result.Delete("src")
		result.Delete("elapsed")
		return value.Repr(result)
	}
	first, second := outcome(nil), outcome(nil)
	os.Remove(dest)
	inputs := map[string]module.Input{download.ReplyInput(url): {Data: reply}, download.BodyInput(url): {Data: []byte("new")}}
	if got := outcome(inputs); got != first {
		t.Errorf("got %s\nwant %s", got, first)
	}
	inputs[download.BodyInput(url)] = module.Input{Open: func(context.Context) (io.ReadCloser, error) {
		return nil, errors.New("the host has this already")
	}}
	if got := outcome(inputs); got != second {
		t.Errorf("got %s\nwant %s", got, second)
	}
}

func TestFindChecksum(t *testing.T) {
	for list, want := range map[string]string{
		"aa\n":                                 "aa",
		"\ufeffaa  f.tgz\r\nbb  g\r\n":         "aa",
		"aa  f.tgz.sig\nbb *./f.tgz":           "bb",
		"SHA256 (g) = aa\nSHA256 (f.tgz) = bb": "bb",
		"aa  other/f.tgz\n":                    "",
	} {
		if got, _ := FindChecksum(list, "f.tgz"); got != want {
			t.Errorf("%q gave %q, want %q", list, got, want)
		}
	}
}

func TestWaitForAPort(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		if conn, err := listener.Accept(); err == nil {
			fmt.Fprint(conn, "SSH-2.0")
			conn.Close()
		}
	}()
	port := listener.Addr().(*net.TCPAddr).Port
	if result := run(t, WaitFor(), module.Request{}, map[string]any{"port": port, "search_regex": "^SSH", "timeout": 30}); result.Flag("failed") {
		t.Errorf("got %s", value.Repr(result))
	}
}
