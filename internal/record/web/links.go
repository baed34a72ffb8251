package web

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/url"
)

// links says where the parts of a run are: on pages of their own, or further down one file.
type links interface {
	Site() bool
	Result(run, id int64) string
	Task(run int64, id int) string
	Host(run int64, name string) string
	Source(run int64, path string, line int) string
}

type siteLinks struct{}

func (siteLinks) Site() bool                  { return true }
func (siteLinks) Result(run, id int64) string { return fmt.Sprintf("/runs/%d/results/%d", run, id) }
func (siteLinks) Task(run int64, id int) string {
	return fmt.Sprintf("/runs/%d/results?task=%d", run, id)
}

func (siteLinks) Host(run int64, name string) string {
	return fmt.Sprintf("/runs/%d/results?host=%s", run, url.QueryEscape(name))
}

func (siteLinks) Source(run int64, path string, line int) string {
	address := fmt.Sprintf("/runs/%d/source?path=%s", run, url.QueryEscape(path))
	if line > 0 {
		address += fmt.Sprintf("&line=%d#L%[1]d", line)
	}
	return address
}

type fileLinks struct {
	results map[int64]bool
	sources map[string]bool
}

func (fileLinks) Site() bool                       { return false }
func (fileLinks) Task(_ int64, id int) string      { return fmt.Sprintf("#task-%d", id) }
func (fileLinks) Host(_ int64, name string) string { return "#" + hostAnchor(name) }

func (l fileLinks) Result(_, id int64) string {
	if !l.results[id] {
		return "#results"
	}
	return fmt.Sprintf("#result-%d", id)
}

func (l fileLinks) Source(_ int64, path string, line int) string {
	if !l.sources[path] {
		return "#files"
	}
	return fmt.Sprintf("#%sL%d", fileAnchor(path), max(line, 1))
}

func fileAnchor(path string) string { return "f" + digest(path) + "-" }
func hostAnchor(name string) string { return "host-" + digest(name) }

// digest makes any text fit for an element's id.
func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:6])
}
