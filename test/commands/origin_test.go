package commands

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	. "muster/internal/artifact/imagetest"
)

// origin is a web server and a registry in one, with the quirks that real ones have.
type origin struct {
	*httptest.Server
	host string

	mu       sync.Mutex
	files    map[string]string
	requests []string
}

func newOrigin(t *testing.T, files map[string]string) *origin {
	o, images := &origin{files: files}, registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	o.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		o.mu.Lock()
		o.requests = append(o.requests, r.Method+" "+r.URL.Path)
		content, isFile := o.files[r.URL.Path]
		o.mu.Unlock()
		switch path := r.URL.Path; {
		case strings.Contains(path, "/private/"):
			w.WriteHeader(http.StatusUnauthorized)
		case strings.Contains(path, "/busy/"):
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		case strings.Contains(path, "/headless/") && r.Method == http.MethodHead:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case path == "/v2/app/tags/list" && r.URL.Query().Get("last") == "":
			w.Header().Set("Link", `</v2/app/tags/list?last=0.1>; rel="next"`)
			fmt.Fprint(w, `{"name": "app", "tags": ["0.1"]}`)
		case strings.HasPrefix(path, "/v2/"):
			images.ServeHTTP(w, r)
		case isFile:
			user, _, _ := r.BasicAuth()
			fmt.Fprint(w, content+user)
		default:
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(o.Close)
	o.host = o.Listener.Addr().String()
	return o
}

func (o *origin) publish(path, content string) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.files[path] = content
}

// push publishes an image for amd64 and arm64.
func (o *origin) push(image, layer string) {
	Must(0, remote.WriteIndex(Must(name.ParseReference(o.host+"/"+image)), Index(Image("linux/amd64", layer), Image("linux/arm64", layer))))
}

func (o *origin) count(request string) int {
	o.mu.Lock()
	defer o.mu.Unlock()
	return strings.Count(strings.Join(o.requests, "\n")+"\n", request+"\n")
}

// project has the variables web and reg, which lead to the origin.
func (o *origin) project(t *testing.T, hosts, book string) *project {
	return newProject(t, map[string]string{"site.yml": book, "inventory": hosts + "[all:vars]\nweb=" + o.URL + "\nreg=" + o.host + "\n"})
}

// survey returns preflight's exit code and a line for each artifact and gap, without the origin's address.
func (o *origin) survey(p *project, args ...string) result {
	p.t.Helper()
	cmd := p.command(append([]string{"preflight", "-i", "inventory", "site.yml", "--output=json"}, args...)...)
	output, err := cmd.Output()
	var report struct {
		Artifacts []struct {
			Reference, Verdict, Reason string
			Blocks                     bool
			WaitsOn                    struct{ Task string } `json:"waits_on"`
			Uses                       []struct {
				Possible  any `json:"possible_after"`
				Tolerated bool
			}
		}
		Gaps []struct{ Task, What string }
	}
	if json.Unmarshal(output, &report) != nil {
		p.t.Fatalf("%v: %s", err, output)
	}
	var lines []string
	for _, a := range report.Artifacts {
		words := []string{strings.NewReplacer(o.URL, "", o.host, "").Replace(a.Reference) + ":", a.Verdict, a.Reason, a.WaitsOn.Task}
		for i, set := range []bool{a.Uses[0].Possible != nil, a.Uses[0].Tolerated, a.Blocks} {
			if set {
				words = append(words, []string{"possible", "tolerated", "BLOCKS"}[i])
			}
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	for _, gap := range report.Gaps {
		lines = append(lines, "gap: "+gap.What+" of "+gap.Task)
	}
	return result{p.t, cmd.ProcessState.ExitCode(), strings.Join(lines, "\n")}
}

func (r result) is(want string) result {
	r.t.Helper()
	if want = strings.TrimSpace(want); r.output != want {
		r.t.Errorf("got:\n%s\nwant:\n%s", r.output, want)
	}
	return r
}
