// Package standin answers a host's git in the place of its remotes, from snapshots that the controller has.
//
// Git is pointed at a loopback port by settings in its environment, so the clone records the true address. Refs are
// listed from memory, and a pack travels only when git wants an object that the host does not have.
package standin

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"muster/internal/host/module/git/snapshot"
	"muster/internal/host/module/loopback"
)

// Offer is a repository that the controller has.
type Offer struct {
	*snapshot.Snapshot
	// URL is the address that git would use.
	URL string
	// Path is a submodule's folder in the outermost work tree.
	Path string
	// Pinned says that a lock file or a bundle holds the version to its commit.
	Pinned bool
}

// Options set a Server up.
type Options struct {
	Git snapshot.Git
	// Clone is the folder of a clone that may have most objects already. It may be "".
	Clone string
	// Open reads a pack from the controller.
	Open func(ctx context.Context, digest string) (io.ReadCloser, error)
}

// Server is a stand-in for some repositories.
type Server struct {
	Options
	listener net.Listener
	stop     context.CancelFunc
	running  sync.WaitGroup

	mu      sync.Mutex
	remotes []*remote
	failure error
}

// Start listens on a loopback port. The caller closes the server.
func Start(ctx context.Context, options Options) (*Server, error) {
	listener, err := loopback.Listen()
	if err != nil {
		return nil, fmt.Errorf("cannot serve git repositories on the host's loopback address: %w", err)
	}
	ctx, stop := context.WithCancel(ctx)
	s := &Server{Options: options, listener: listener, stop: stop}
	s.running.Go(func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.running.Go(func() {
				defer conn.Close()
				defer context.AfterFunc(ctx, func() { conn.Close() })()
				s.answer(ctx, conn)
			})
		}
	})
	return s, nil
}

// Add offers repositories. Of several offers for one address, the first names the refs.
func (s *Server) Add(offers ...Offer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, offer := range offers {
		if at := slices.IndexFunc(s.remotes, func(r *remote) bool { return r.URL == offer.URL }); at >= 0 {
			s.remotes[at].extend(offer)
		} else {
			s.remotes = append(s.remotes, &remote{Offer: offer, packs: offer.Packs, path: "/" + rand.Text()})
		}
	}
}

func (s *Server) address(r *remote) string { return "git://" + s.listener.Addr().String() + r.path }

// Settings returns those that lead git here. Any other address that starts as one of refused does is then not found.
func (s *Server) Settings(refused ...string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A fetch would otherwise ask each submodule for the commits of every branch.
	settings := []string{"protocol.git.allow=always", "fetch.recurseSubmodules=no"}
	for _, r := range s.remotes {
		settings = append(settings, "url."+s.address(r)+".insteadOf="+r.URL)
	}
	for _, start := range refused {
		settings = append(settings, "url."+s.address(&remote{path: "/"})+start+".insteadOf="+start)
	}
	return settings
}

// Env returns Settings as variables.
func (s *Server) Env(refused ...string) []string {
	// Unlike GIT_CONFIG_COUNT, every release of git reads this, and hands it on to submodules.
	parameters := s.Git.Host.Getenv("GIT_CONFIG_PARAMETERS")
	for _, setting := range s.Settings(refused...) {
		parameters += " '" + strings.ReplaceAll(setting, "'", `'\''`) + "'"
	}
	env := []string{"GIT_CONFIG_PARAMETERS=" + strings.TrimSpace(parameters), "GIT_PROXY_COMMAND="}
	if allowed, limited := s.Git.Host.LookupEnv("GIT_ALLOW_PROTOCOL"); limited {
		env = append(env, "GIT_ALLOW_PROTOCOL=git:"+allowed)
	}
	return env
}

// Restore puts the true addresses in what git has written, in the form in which it shows them.
func (s *Server) Restore(text string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range s.remotes {
		text = strings.ReplaceAll(text, s.address(r), shown(r.URL))
	}
	return strings.ReplaceAll(text, s.address(&remote{path: "/"}), "")
}

// shown returns an address without its login and its .git, as git has it in FETCH_HEAD.
func shown(address string) string {
	scheme, rest, found := strings.Cut(address, "://")
	if scheme += "://"; !found {
		scheme, rest = "", address
	}
	if at := strings.IndexByte(rest, '@'); at >= 0 && !strings.Contains(rest[:at], "/") {
		rest = rest[at+1:]
	}
	return scheme + strings.TrimSuffix(strings.TrimRight(rest, "/"), ".git")
}

// Tidy restores the addresses in FETCH_HEAD, the one file in which git notes where it really went.
func (s *Server) Tidy(gitDir string) error {
	return filepath.WalkDir(gitDir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return nil //nolint:nilerr // git has not written where it cannot read
		case entry.IsDir() && slices.Contains([]string{"objects", "refs", "logs"}, entry.Name()) && isGitDir(filepath.Dir(path)):
			return fs.SkipDir
		case entry.Name() != "FETCH_HEAD" || !entry.Type().IsRegular():
			return nil
		}
		text, err := os.ReadFile(path)
		if restored := s.Restore(string(text)); err == nil && restored != string(text) {
			err = os.WriteFile(path, []byte(restored), 0o600)
		}
		return err
	})
}

func isGitDir(dir string) bool {
	info, err := os.Stat(dir + "/HEAD")
	return err == nil && !info.IsDir()
}

// Failure returns why the server could not give git what it wanted, if that has happened.
func (s *Server) Failure() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// Close ends the connections, and removes all that the server has made.
func (s *Server) Close() {
	s.listener.Close()
	s.stop()
	s.running.Wait()
	for _, r := range s.remotes {
		if r.scratch != nil {
			r.scratch.Close()
		}
	}
}
