//go:build integration

package artifacts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "muster/internal/artifact/imagetest"
)

var registryRequest = regexp.MustCompile(`^\w+ /v2/(\w+)/app/(manifests|blobs)/`)

// asked returns the namespaces that were asked for manifests and for blobs since the last call, in order.
func (d *depot) asked() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	places := map[string][]string{}
	for _, request := range d.requests {
		if found := registryRequest.FindStringSubmatch(request); found != nil && !slices.Contains(places[found[2]], found[1]) {
			places[found[2]] = append(places[found[2]], found[1])
		}
	}
	d.requests = nil
	return fmt.Sprint(places["manifests"], places["blobs"])
}

// mirrors gives podman and muster the same registries.conf. Each place is a namespace of the one registry, and `bare` is empty.
func (d *depot) mirrors(t *testing.T) {
	var digest string
	for _, place := range []string{"own", "one", "two"} {
		_, _, digest = d.push(place+"/app:1", "mirrored")
	}
	own := func(lines string) string {
		return "[[registry]]\nlocation = 'HOST/own'\ninsecure = true\n" + lines + "\n"
	}
	mirror := func(place, pull string) string {
		return fmt.Sprintf("[[registry.mirror]]\nlocation = 'HOST/%s'\ninsecure = true\npull-from-mirror = '%s'\n", place, pull)
	}
	split, byDigest := own("")+mirror("one", "digest-only")+mirror("two", "tag-only"), own("mirror-by-digest-only = true")+mirror("one", "")
	const refused = "[] []"
	path := filepath.Join(t.TempDir(), "registries.conf")
	t.Setenv("CONTAINERS_REGISTRIES_CONF", path)
	for _, tc := range []struct{ name, rules, version, want string }{
		{"a tag passes digest-only by", split, ":1", "[two] [two]"},
		{"a digest passes tag-only by", own("") + mirror("two", "tag-only"), "@" + digest, "[own] [own]"},
		{"a tag with a digest is a digest", split, ":1@" + digest, "[one] [one]"},
		{"a tag and mirror-by-digest-only", byDigest, ":1", "[own] [own]"},
		{"a digest and mirror-by-digest-only", byDigest, "@" + digest, "[one] [one]"},
		{"a mirror that lacks the image", own("") + mirror("bare", "all") + mirror("one", "all"), ":1", "[bare one] [one]"},
		{"a blocked registry's mirror", own("blocked = true") + mirror("one", ""), ":1", "[one] [one]"},
		{"a blocked mirror", own("") + mirror("one", "") + "[[registry]]\nlocation = 'HOST/one'\nblocked = true", ":1", "[own] [own]"},
		{"a prefix with a tag matches nothing", "[[registry]]\nprefix = 'HOST/own/app:1'\nlocation = 'HOST/two/app:1'\ninsecure = true", ":1", "[own] [own]"},
		{"the first of two tables", own("") + mirror("one", "") + own("") + mirror("two", ""), ":1", "[one] [one]"},
		{"the first format", "[registries.block]\nregistries = ['HOST']", ":1", refused},
		{"a misspelt value", own("") + mirror("one", "tags-only"), ":1", refused},
		{"both kinds of limit", own("mirror-by-digest-only = true") + mirror("one", "all"), ":1", refused},
	} {
		t.Run(tc.name, func(t *testing.T) {
			rules := strings.ReplaceAll(tc.rules, "HOST", "10.213.0.1:5000")
			Must(0, os.WriteFile(path, []byte(rules), 0o600))
			Must(0, os.RemoveAll(filepath.Join(d.home, "muster")))
			d.asked()
			d.Sh(t, "h1", "cat >/tmp/rules <<'EOF'\n"+rules+"\nEOF\n"+
				"id=$(CONTAINERS_REGISTRIES_CONF=/tmp/rules podman pull -q --tls-verify=false 10.213.0.1:5000/own/app"+tc.version+") && podman rmi -f $id || true")
			if got := d.asked(); got != tc.want {
				t.Errorf("podman asked %s, want %s", got, tc.want)
			}
			r := d.try(t, "h1", pull("own/app"+tc.version, "")+"\n- shell: podman rmi -f $(podman images -q 10.213.0.1:5000/own/app)")
			if got := d.asked(); got != tc.want || r.failed != (tc.want == refused) {
				t.Errorf("muster asked %s, want %s\n%s", got, tc.want, r.problems)
			}
		})
	}
}
