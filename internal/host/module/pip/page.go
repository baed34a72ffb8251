package pip

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/py/packaging"
)

// link is a file that a page offers.
type link struct {
	// File is zero when the name is not that of a wheel or a source distribution.
	packaging.File
	// url has no fragment, and hash is that fragment, as in sha256=HEX.
	url, hash string
	// hidden is how the lock lists the file, when url is only made up.
	hidden string
	// attributes are PEP 503's, less their "data-".
	attributes map[string]string
}

func newLink(address *url.URL) link {
	bare := *address
	bare.Fragment, bare.RawFragment = "", ""
	l := link{url: bare.String(), hash: address.Fragment, attributes: map[string]string{}}
	l.File, _ = packaging.ParseFile(path.Base(address.Path))
	return l
}

func (l link) has(attribute string) bool {
	_, has := l.attributes[attribute]
	return has
}

// parsePage reads the HTML of PEP 503 or the JSON of PEP 691, which came from base.
func parsePage(base *url.URL, text string) ([]link, error) {
	if strings.HasPrefix(strings.TrimSpace(text), "{") {
		return parseJSON(base, text)
	}
	var links []link
	for _, tag := range htmlTag().FindAllStringSubmatch(text, -1) {
		attributes := map[string]string{}
		for _, pair := range htmlAttribute().FindAllStringSubmatch(tag[2], -1) {
			attributes[strings.TrimPrefix(strings.ToLower(pair[1]), "data-")] = html.UnescapeString(pair[2] + pair[3] + pair[4])
		}
		address, err := base.Parse(strings.TrimSpace(attributes["href"]))
		if err != nil || attributes["href"] == "" {
			continue
		} else if strings.EqualFold(tag[1], "base") {
			base = address
			continue
		}
		l := newLink(address)
		delete(attributes, "href")
		l.attributes = attributes
		links = append(links, l)
	}
	return links, nil
}

var (
	htmlTag = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?is)<!--.*?-->|<(a|base)\s((?:"[^"]*"|'[^']*'|[^>])*)>`)
	})
	htmlAttribute = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`([\w-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S+)))?`)
	})
)

// jsonFile has `any` where PEP 691 allows a flag or something that says more.
type jsonFile struct {
	URL            string
	Hashes         map[string]string
	RequiresPython string `json:"requires-python"`
	UploadTime     string `json:"upload-time"`
	Yanked         any
	CoreMetadata   any `json:"core-metadata"`
	OldMetadata    any `json:"dist-info-metadata"`
}

func parseJSON(base *url.URL, text string) (links []link, _ error) {
	var page struct{ Files []jsonFile }
	if err := json.Unmarshal([]byte(text), &page); err != nil {
		return nil, fmt.Errorf("the page is not an index's: %w", err)
	}
	for _, file := range page.Files {
		address, err := base.Parse(file.URL)
		if err != nil {
			continue
		}
		l := newLink(address)
		for _, algorithm := range []string{"md5", "sha1", "sha384", "sha512", "sha256"} {
			if sum := file.Hashes[algorithm]; sum != "" {
				l.hash = algorithm + "=" + sum
			}
		}
		l.attributes = map[string]string{"requires-python": file.RequiresPython, "upload-time": file.UploadTime}
		maps.DeleteFunc(l.attributes, func(_, content string) bool { return content == "" })
		if reason, _ := file.Yanked.(string); reason != "" || file.Yanked == true {
			l.attributes["yanked"] = reason
		}
		for name, metadata := range map[string]any{"core-metadata": file.CoreMetadata, "dist-info-metadata": file.OldMetadata} {
			if sums, isSums := metadata.(map[string]any); sums["sha256"] != nil {
				l.attributes[name] = fmt.Sprint("sha256=", sums["sha256"])
			} else if isSums || metadata == true {
				l.attributes[name] = "true"
			}
		}
		links = append(links, l)
	}
	return links, nil
}

// renderPage returns HTML, which every release of pip reads.
func renderPage(links []link) string {
	var page strings.Builder
	page.WriteString("<!DOCTYPE html>\n<html><body>\n")
	for _, l := range links {
		fmt.Fprintf(&page, `<a href="%s"`, html.EscapeString(strings.TrimSuffix(l.url+"#"+l.hash, "#")))
		for _, name := range slices.Sorted(maps.Keys(l.attributes)) {
			fmt.Fprintf(&page, ` data-%s="%s"`, name, html.EscapeString(l.attributes[name]))
		}
		fmt.Fprintf(&page, ">%s</a>\n", html.EscapeString(cmp.Or(l.Name, "file")))
	}
	return page.String() + "</body></html>\n"
}

// sameness returns what all the spellings of an address share, since pip quotes it anew and takes the login off.
func sameness(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return address
	}
	query, _ := url.PathUnescape(parsed.RawQuery) // the path then tells addresses apart
	server := strings.TrimSuffix(strings.ToLower(parsed.Host), map[string]string{"http": ":80", "https": ":443"}[parsed.Scheme])
	return parsed.Scheme + "://" + server + strings.TrimSuffix(parsed.Path, "/") + "?" + query
}
