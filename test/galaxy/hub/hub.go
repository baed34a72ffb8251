// Package hub stands in for a Galaxy server in tests and benchmarks. It has the read-only part of
// versions 1 and 3 of the API, as galaxy_ng and pulp_ansible serve them, and a Keycloak server's token endpoint.
package hub

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Hub is an http.Handler. Set its fields before it serves.
type Hub struct {
	// Authorization is the header that the API and the collections' archives demand, if it is set.
	Authorization string
	// OfflineToken is what /token trades for the Bearer token in Authorization, as a refresh token or a client's secret.
	OfflineToken string
	// Downloads is the server that archives are said to be on, if that is another.
	Downloads string
	// PageSize is the most that a page of a list holds; by default 100.
	PageSize int
	// Before sees each request first, and reports whether it has answered.
	Before func(http.ResponseWriter, *http.Request) bool

	mu          sync.Mutex
	collections map[string][]release
	roles       map[string][]string
	files       map[string][]byte
	requests    []string
	routes      *http.ServeMux
}

type release struct {
	version, sum string
	dependencies map[string]string
}

// object is a JSON object.
type object = map[string]any

// New returns a hub that has nothing.
func New() *Hub {
	h := &Hub{collections: map[string][]release{}, roles: map[string][]string{}, files: map[string][]byte{}, routes: http.NewServeMux()}
	const collection = "GET /api/v3/collections/{namespace}/{name}/"
	for pattern, answer := range map[string]func(*http.Request) object{
		"GET /api/{$}": func(*http.Request) object {
			return object{"available_versions": object{"v1": "v1/", "v3": "v3/"}}
		},
		collection + "{$}":                    h.collection,
		collection + "versions/{$}":           h.versions,
		collection + "versions/{version}/{$}": h.release,
		"GET /api/v1/roles/{$}":               h.findRole,
		"GET /api/v1/roles/{id}/versions/{$}": h.roleVersions,
		"POST /token":                         h.token,
	} {
		h.routes.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			h.mu.Lock()
			found := answer(r)
			h.mu.Unlock()
			if w.Header().Set("Content-Type", "application/json"); found == nil {
				w.WriteHeader(http.StatusNotFound)
				found = object{"errors": []object{{"status": "404", "code": "not_found", "title": "Not found."}}}
			}
			_ = json.NewEncoder(w).Encode(found)
		})
	}
	h.routes.HandleFunc("GET /", h.file)
	return h
}

func (h *Hub) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	h.requests = append(h.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Authorization")))
	h.mu.Unlock()
	guarded := strings.HasPrefix(r.URL.Path, "/api/") || strings.HasPrefix(r.URL.Path, "/download/")
	switch {
	case h.Before != nil && h.Before(w, r):
	case guarded && h.Authorization != "" && r.Header.Get("Authorization") != h.Authorization:
		http.Error(w, `{"errors": [{"status": "401", "code": "not_authenticated"}]}`, http.StatusUnauthorized)
	default:
		h.routes.ServeHTTP(w, r)
	}
}

// Requests returns the path and the Authorization of each request since the last call.
func (h *Hub) Requests() (requests []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	requests, h.requests = h.requests, nil
	return requests
}

// Put serves a file at a path, in place of any other.
func (h *Hub) Put(path string, content []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.files[path] = content
}

// ArchivePath returns where a collection's archive is served.
func ArchivePath(name, version string) string {
	return "/download/" + strings.Replace(name, ".", "-", 1) + "-" + version + ".tar.gz"
}

// Publish adds a version of a collection, or replaces it.
func (h *Hub) Publish(c Collection) { h.PublishArchive(c, c.Archive()) }

// PublishArchive is Publish with any bytes for the archive.
func (h *Hub) PublishArchive(c Collection, archive []byte) {
	h.Put(ArchivePath(c.Name, c.Version), archive)
	h.mu.Lock()
	defer h.mu.Unlock()
	others := slices.DeleteFunc(h.collections[c.Name], func(r release) bool { return r.version == c.Version })
	h.collections[c.Name] = append(others, release{c.Version, fmt.Sprintf("%x", sha256.Sum256(archive)), c.dependencies()})
}

// PublishRole adds a version of the role owner.name.
func (h *Hub) PublishRole(name, version string, archive []byte) {
	h.Put("/roles/"+name+"/"+version+".tar.gz", archive)
	h.mu.Lock()
	defer h.mu.Unlock()
	h.roles[name] = append(h.roles[name], version)
}

func (h *Hub) file(w http.ResponseWriter, r *http.Request) {
	h.mu.Lock()
	content, found := h.files[r.URL.Path]
	h.mu.Unlock()
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content)
}

func (h *Hub) token(r *http.Request) object {
	given := map[string]string{"refresh_token": r.FormValue("refresh_token"), "client_credentials": r.FormValue("client_secret")}
	if r.FormValue("client_id") == "" || given[r.FormValue("grant_type")] != h.OfflineToken {
		return nil
	}
	return object{"access_token": strings.TrimPrefix(h.Authorization, "Bearer "), "expires_in": 900, "token_type": "Bearer"}
}

func nameIn(r *http.Request) string { return r.PathValue("namespace") + "." + r.PathValue("name") }

func (h *Hub) collection(r *http.Request) object {
	releases := h.collections[nameIn(r)]
	if releases == nil {
		return nil
	}
	return object{
		"href": r.URL.Path, "namespace": r.PathValue("namespace"), "name": r.PathValue("name"), "versions_url": r.URL.Path + "versions/",
		"created_at": "2025-01-01T00:00:00Z", "updated_at": fmt.Sprintf("2025-01-01T00:00:00.%06dZ", len(releases)),
	}
}

// page returns the items from an offset on, and whether more follow.
func page[T any](h *Hub, items []T, offset int) (part []T, more bool) {
	items = items[min(max(offset, 0), len(items)):]
	size := min(cmp.Or(h.PageSize, 100), len(items))
	return items[:size], size < len(items)
}

func (h *Hub) versions(r *http.Request) object {
	all := h.collections[nameIn(r)]
	if all == nil {
		return nil
	}
	offset, _ := strconv.Atoi(r.FormValue("offset"))
	releases, more := page(h, all, offset)
	data, links := []object{}, object{"next": nil}
	for _, release := range releases {
		data = append(data, object{"version": release.version, "href": r.URL.Path + release.version + "/"})
	}
	if more {
		links["next"] = fmt.Sprintf("%s?limit=%d&offset=%d", r.URL.Path, len(data), offset+len(data))
	}
	return object{"meta": object{"count": len(all)}, "links": links, "data": data}
}

func (h *Hub) release(r *http.Request) object {
	for _, release := range h.collections[nameIn(r)] {
		if release.version == r.PathValue("version") {
			return object{
				"version": release.version, "href": r.URL.Path, "namespace": object{"name": r.PathValue("namespace")}, "collection": object{"name": r.PathValue("name")},
				"download_url": cmp.Or(h.Downloads, "http://"+r.Host) + ArchivePath(nameIn(r), release.version),
				"artifact":     object{"sha256": release.sum}, "metadata": object{"dependencies": release.dependencies}, "signatures": []object{},
			}
		}
	}
	return nil
}

// findRole gives a role its name for an id, which a client only passes back.
func (h *Hub) findRole(r *http.Request) object {
	owner, name, results := r.FormValue("owner__username"), r.FormValue("name"), []object{}
	if h.roles[owner+"."+name] != nil {
		results = append(results, object{"id": owner + "." + name, "name": name, "github_user": owner, "github_repo": name, "github_branch": "main"})
	}
	return object{"count": len(results), "next": nil, "results": results}
}

func (h *Hub) roleVersions(r *http.Request) object {
	number, _ := strconv.Atoi(cmp.Or(r.FormValue("page"), "1"))
	versions, more := page(h, h.roles[r.PathValue("id")], (number-1)*cmp.Or(h.PageSize, 100))
	results := []object{}
	for _, version := range versions {
		results = append(results, object{"name": version, "download_url": "http://" + r.Host + "/roles/" + r.PathValue("id") + "/" + version + ".tar.gz"})
	}
	answer := object{"results": results, "next_link": nil}
	if more {
		answer["next_link"] = fmt.Sprintf("%s?page=%d&", r.URL.Path, number+1) // ansible-galaxy adds a slash
	}
	return answer
}
