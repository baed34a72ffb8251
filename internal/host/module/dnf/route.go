package dnf

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/py/shellwords"
)

const (
	indexPath = "repodata/repomd.xml"
	// maxMirrors are tried for a repository, and maxListSize bounds its index and its list of mirrors.
	maxMirrors, maxListSize = 8, 16 << 20
)

// route leads from a repository to its files.
type route struct {
	repository
	supply *supply
	access depot.Access
	// expand fills in dnf's variables, which a list of mirrors may have.
	expand func(string) string
	// address is what the repository is configured with, and recordedAt the mirror that the lock has its files from.
	address, recordedAt string
	// served is false if dnf goes there by itself.
	served bool

	mu sync.Mutex
	// mirrors begin with the one that has served index.
	mirrors []string
	index   []byte
}

// addressOf returns what tells a repository from others, whatever its ID.
func addressOf(r repository) string {
	address := cmp.Or(r.options["metalink"], r.options["mirrorlist"], cmp.Or(r.list("baseurl")...))
	return strings.TrimRight(depot.WithoutLogin(asURL(address)), "/")
}

func asURL(address string) string {
	if strings.HasPrefix(address, "/") {
		return "file://" + address
	}
	return address
}

// routes returns the repositories that the task is to use. Under a lock those are the recorded ones, and while
// recording the host's others too. Where the host has a repository itself, its own options say who has to have signed it.
func (t *task) routes(s *supply) (routes []*route) {
	own, recorded := t.config.repos, parseSources(s.listing.Sources, t.config.repos)
	add := func(r repository, address, recordedAt string) {
		for slices.ContainsFunc(routes, func(other *route) bool { return other.id == r.id }) {
			r.id += "_"
		}
		served := s.client != nil && (download.IsHTTP(address) || s.terms.Held && strings.HasPrefix(address, "file:"))
		routes = append(routes, &route{repository: r, supply: s, access: t.accessTo(r), expand: t.config.expand, address: address, recordedAt: recordedAt, served: served})
	}
	for _, r := range own {
		at := slices.IndexFunc(recorded, func(old source) bool { return old.address == addressOf(r) })
		if r.enabled && at >= 0 {
			add(r, addressOf(r), recorded[at].mirror)
		} else if r.enabled && !s.terms.Strict() {
			add(r, addressOf(r), "")
		}
	}
	for _, old := range recorded {
		known := slices.ContainsFunc(own, func(r repository) bool { return addressOf(r) == old.address }) ||
			slices.ContainsFunc(routes, func(r *route) bool { return r.address == old.address })
		if !known && t.enables(old.repository) {
			// Its key may be one that a later task brings.
			old.options["skip_if_unavailable"] = "1"
			add(old.repository, old.address, old.mirror)
		}
	}
	return routes
}

func (t *task) accessTo(r repository) depot.Access {
	option := func(name string) string { return cmp.Or(r.options[name], t.config.main[name]) }
	a := depot.Access{
		Username: option("username"), Password: option("password"), Insecure: !r.flag("sslverify", t.SSLVerify),
		CA: option("sslcacert"), ClientCert: option("sslclientcert"), ClientKey: option("sslclientkey"),
	}
	if proxy, err := url.Parse(option("proxy")); err == nil && proxy.Host != "" {
		if user := option("proxy_username"); user != "" {
			proxy.User = url.UserPassword(user, option("proxy_password"))
		}
		a.Proxy = proxy.String()
	}
	if address, err := url.Parse(cmp.Or(r.list("baseurl")...)); err == nil && address.User != nil {
		a.Username = address.User.Username()
		a.Password, _ = address.User.Password()
	}
	return a
}

// source is a repository as a lock has it.
type source struct {
	repository
	address, mirror string
}

// recordedOptions decide what a repository offers and who vouches for it. None holds a secret.
var recordedOptions = []string{
	"cost", "enabled", "enablegroups", "exclude", "excludepkgs", "gpgcheck", "gpgkey", "includepkgs", "module_hotfixes", "pkg_gpgcheck", "priority", "repo_gpgcheck",
}

// source is the ID, the address, the mirror and then options, as words of a shell.
func (r *route) source(mirror string) depot.Source {
	mirror = depot.WithoutLogin(mirror)
	words := []string{r.id, r.address, mirror}
	for _, name := range recordedOptions {
		if items := r.list(name); items != nil {
			for i := range items {
				items[i] = depot.WithoutLogin(items[i])
			}
			words = append(words, name+"="+strings.Join(items, ","))
		}
	}
	return depot.Source{System: r.supply.system, Text: shellwords.Join(words)}
}

func parseSources(texts []string, own []repository) (sources []source) {
	for _, text := range texts {
		words, _ := shellwords.Split(text) // a line that does not split has too few
		for _, r := range own {
			for i := range words {
				words[i] = strings.ReplaceAll(words[i], depot.Hidden(addressOf(r)), addressOf(r))
			}
		}
		if len(words) < 3 || strings.HasPrefix(words[2], depot.HiddenPrefix) || strings.ContainsAny(words[0], "[]\n") {
			continue
		}
		s := source{repository{id: words[0], options: options{"name": words[0]}}, words[1], words[2]}
		for _, word := range words[3:] {
			if name, content, _ := strings.Cut(word, "="); slices.Contains(recordedOptions, name) {
				s.options[name] = content
			}
		}
		sources = append(sources, s)
	}
	return sources
}

// alias is the address at which dnf finds the repository, behind the gateway.
func (r *route) alias() string {
	return fmt.Sprintf("http://muster.invalid/%.6x/", sha256.Sum256([]byte(r.address)))
}

const keysPath = "muster-key/"

func (r *route) keyAlias(i int) string { return r.alias() + keysPath + strconv.Itoa(i) + ".asc" }

func (r *route) request(address string, index bool) depot.Request {
	request := depot.Request{URL: address, Index: index, Access: r.access}
	// A key on another server is not to get the repository's login.
	if own, err := url.Parse(r.address); err != nil || r.options["metalink"]+r.options["mirrorlist"] == "" && !strings.Contains(address, own.Host+"/") {
		request.Username, request.Password = "", ""
	}
	return request
}

// requestAt gives a path one spelling, however dnf has escaped it.
func (r *route) requestAt(mirror, path string) depot.Request {
	if plain, err := url.PathUnescape(path); err == nil {
		path = strings.ReplaceAll((&url.URL{Path: plain}).EscapedPath(), "+", "%2b")
	}
	return r.request(mirror+"/"+path, !strings.HasSuffix(path, ".rpm"))
}

// get answers dnf's request for a path.
func (r *route) get(ctx context.Context, path string) (reply *depot.Reply, err error) {
	for i, key := range r.list("gpgkey") {
		if r.alias()+path == r.keyAlias(i) {
			return r.fetch(ctx, r.request(key, true))
		}
	}
	mirrors, err := r.resolve(ctx)
	if err != nil {
		return nil, err
	} else if path == indexPath {
		return &depot.Reply{Status: http.StatusOK, Size: int64(len(r.index)), ReadCloser: io.NopCloser(bytes.NewReader(r.index))}, nil
	}
	for i, mirror := range mirrors {
		reply, err = r.fetch(ctx, r.requestAt(mirror, path))
		if err != nil || reply.Status == http.StatusOK || i == len(mirrors)-1 {
			break
		}
		reply.Close()
	}
	return reply, err
}

func (r *route) fetch(ctx context.Context, request depot.Request) (*depot.Reply, error) {
	reply, err := r.supply.folder.Get(ctx, request)
	if err == nil && reply.Err(request.URL) != nil {
		reply.Cause = reply.Err(request.URL).Error()
	}
	return reply, err
}

func (r *route) read(ctx context.Context, request depot.Request) ([]byte, error) {
	reply, err := r.fetch(ctx, request)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	if reply.Status != http.StatusOK {
		return nil, errors.New(reply.Cause)
	}
	return io.ReadAll(io.LimitReader(reply, maxListSize))
}

// resolve finds the first mirror that has the repository's index. A lock has all files from that one.
func (r *route) resolve(ctx context.Context) ([]string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.mirrors != nil {
		return r.mirrors, nil
	}
	mirrors, sums, err := r.candidates(ctx)
	for i, mirror := range mirrors {
		request := r.requestAt(mirror, indexPath)
		for _, request.SHA256 = range sums {
			if r.index, err = r.read(ctx, request); err != nil {
				continue
			}
			if r.mirrors = mirrors[i:]; r.supply.terms.Held {
				r.mirrors = r.mirrors[:1]
			}
			if r.recordedAt != "" || !r.supply.terms.Adds {
				return r.mirrors, nil
			}
			return r.mirrors, r.supply.client.Note(ctx, r.source(mirror))
		}
	}
	return nil, cmp.Or(err, fmt.Errorf("%s lists no mirror", r.address))
}

// metalink is a list of mirrors that also says what their index has to be.
type metalink struct {
	URLs   []string   `xml:"files>file>resources>url"`
	Sums   []checksum `xml:"files>file>verification>hash"`
	Others []checksum `xml:"files>file>alternates>alternate>verification>hash"`
}

type checksum struct {
	Type string `xml:"type,attr"`
	Hex  string `xml:",chardata"`
}

// candidates returns the mirrors, and the sums that their index may have. An empty sum admits any.
func (r *route) candidates(ctx context.Context) (mirrors, sums []string, err error) {
	if r.recordedAt != "" {
		return []string{r.recordedAt}, []string{""}, nil
	}
	listed := r.list("baseurl")
	if address := cmp.Or(r.options["metalink"], r.options["mirrorlist"]); address != "" {
		request := r.request(asURL(address), true)
		request.Unpinned = true
		var text []byte
		text, err = r.read(ctx, request)
		var link metalink
		if xml.Unmarshal(text, &link) != nil {
			link.URLs = strings.Split(string(text), "\n")
		}
		for _, sum := range slices.Concat(link.Sums, link.Others) {
			if sum.Type == "sha256" {
				sums = append(sums, strings.TrimSpace(sum.Hex))
			}
		}
		listed = append(listed, link.URLs...)
	}
	for _, address := range listed {
		address = strings.TrimSuffix(r.expand(strings.TrimSpace(address)), indexPath)
		if address = strings.TrimRight(asURL(address), "/"); len(mirrors) < maxMirrors && (download.IsHTTP(address) || strings.HasPrefix(address, "file:")) {
			mirrors = append(mirrors, address)
		}
	}
	if sums == nil {
		sums = []string{""}
	}
	return mirrors, sums, err
}
