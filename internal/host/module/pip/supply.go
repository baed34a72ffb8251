package pip

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/git/standin"
)

// supply is pip's way to the controller. It is a proxy, so pip reads its own settings, and records the true addresses.
type supply struct {
	*catalog
	// proxy is nil when the controller serves only repositories, and checkouts when it serves none.
	proxy     *depot.Proxy
	checkouts *checkouts
	// scratch is a temporary folder.
	scratch string
	// overrides outweigh options on the command line, which no variable can.
	overrides []string
}

// patience is pip's time-out in seconds. The controller has a whole file before it sends any, and has its own time-outs.
const patience = "86400"

// startSupply leaves t.supply nil when the host fetches for itself.
func (t *task) startSupply(ctx context.Context) error {
	if t.State == "absent" || t.client == nil && !t.host.HasInput(standin.OffersInput) {
		return nil
	}
	c, err := newCatalog(ctx, t.host, t.client, t.dir())
	if err != nil {
		return err
	}
	options, err := t.options()
	if err != nil {
		return err
	}
	c.load(cmp.Or(t.env, "/usr"), options)
	c.expect()
	s := &supply{catalog: c}
	if s.scratch, err = os.MkdirTemp("", "muster-pip-"); err != nil {
		return err
	}
	t.supply = s
	if s.checkouts, err = serveCheckouts(ctx, t.host, slices.Concat(c.wanted, c.constraints)); err != nil || t.client == nil {
		return err
	}
	if s.proxy, err = depot.ServeProxy(ctx, s.answer); err != nil {
		return err
	}
	if slices.ContainsFunc(options, func(o option) bool {
		return among("isolated proxy cert timeout default-timeout retries cache-dir", o.name)
	}) {
		s.overrides = slices.Concat([]string{"--proxy", "http://" + s.proxy.Address, "--cert", s.authority(), "--timeout", patience, "--retries", "0", "--disable-pip-version-check"},
			module.When(s.terms.Held || s.terms.Files, "--no-cache-dir"))
	}
	// A package's build may need the authorities that the variable has named.
	own, _ := os.ReadFile(cmp.Or(t.host.Getenv("REQUESTS_CA_BUNDLE"), t.host.Getenv("CURL_CA_BUNDLE")))
	return os.WriteFile(s.authority(), slices.Concat(s.proxy.Authority, own), 0o600)
}

func (s *supply) authority() string { return filepath.Join(s.scratch, "authority.pem") }

// env also reaches the pip that fills a build's environment.
func (s *supply) env() (env []string) {
	if s.checkouts != nil {
		env = s.checkouts.env(s.terms.Strict())
	}
	if s.proxy == nil {
		return env
	}
	env = append(env, "PIP_PROXY=http://"+s.proxy.Address, "PIP_CERT="+s.authority(),
		"PIP_TIMEOUT="+patience, "PIP_DEFAULT_TIMEOUT="+patience, "PIP_RETRIES=0", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	// What pip has cached, or has built before, it would neither ask for nor be held to.
	env = append(env, module.When(s.terms.Held || s.terms.Files, "PIP_NO_CACHE_DIR=1")...)
	// These outweigh pip's own options in the library that it uses.
	for _, entry := range s.host.Environ() {
		if name, _, _ := strings.Cut(entry, "="); name == "REQUESTS_CA_BUNDLE" || name == "CURL_CA_BUNDLE" {
			env = append(env, name+"="+s.authority())
		} else if among("http_proxy https_proxy all_proxy", strings.ToLower(name)) {
			env = append(env, "no_proxy=*", "NO_PROXY=*")
		}
	}
	return env
}

func (s *supply) answer(request *http.Request) (*depot.Reply, error) {
	if !request.URL.IsAbs() || request.Method != http.MethodGet && request.Method != http.MethodHead {
		return nil, errors.New("muster's gateway for pip only downloads")
	}
	access := s.access(request.URL)
	access.Username, access.Password, _ = request.BasicAuth()
	if !strings.Contains(request.Header.Get("Accept"), "text/html") {
		reply, err := s.open(request.Context(), request.URL, access)
		if err == nil && reply.Status != http.StatusOK {
			reply.Cause = reply.Err(request.URL.String()).Error()
		}
		return reply, err
	}
	links, err := s.links(request.Context(), request.URL, access)
	if refused, ok := errors.AsType[refusal](err); ok {
		return &depot.Reply{Status: refused.status, Cause: refused.Error(), ReadCloser: http.NoBody}, nil
	}
	return textReply(renderPage(links), "text/html; charset=utf-8"), err
}

// isUnresolved reports whether pip has said that no versions on offer will do.
func isUnresolved(said string) bool {
	return regexp.MustCompile(`No matching distribution|ResolutionImpossible|conflicting dependencies|requires a different Python`).MatchString(said)
}

// run starts pip again while its failure is one that offering more can cure. Such a failure comes before any change.
func (s *supply) run(ctx context.Context, start func() (module.Outcome, error)) (module.Outcome, error) {
	for {
		out, err := start()
		if err != nil {
			return out, err
		}
		again := out.RC != 0 && isUnresolved(out.Stderr) && s.release(out.Stderr)
		if s.checkouts != nil {
			out.Stdout, out.Stderr = s.checkouts.restore(out.Stdout), s.checkouts.restore(out.Stderr)
			// A package may itself require a repository.
			if s.terms.Held && (out.RC != 0 || s.terms.Adds) {
				added, err := s.checkouts.offer(ctx, checkoutsIn(out.Stdout))
				if err != nil {
					return out, err
				}
				again = again || added && out.RC != 0
			}
		}
		if !again {
			return out, nil
		}
	}
}

// explanation adds to a failure what pip cannot know.
func (s *supply) explanation(said string) (lines []string) {
	if s.proxy != nil {
		lines = s.proxy.Failures()
	}
	if s.checkouts != nil && s.checkouts.server != nil && s.checkouts.server.Failure() != nil {
		lines = append(lines, s.checkouts.server.Failure().Error())
	}
	if s.terms.Strict() && isUnresolved(said) {
		lines = append(lines, fmt.Sprintf("pip is offered only what %s lists; --record-lock on a connected host of this platform adds more", s.terms.Lock))
	}
	return lines
}

// close leaves nothing of the supply, on the host or in the clones of editable packages.
func (s *supply) close(env string) (err error) {
	if s.proxy != nil {
		s.proxy.Close()
	}
	if s.checkouts != nil {
		err = s.checkouts.close(s.beside("", cmp.Or(s.values["src"], filepath.Join(env, "src"))))
	}
	os.RemoveAll(s.scratch)
	return err
}
