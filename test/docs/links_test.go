package docs

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"muster/test/testenv"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// anchors returns the names by which a link reaches a page's headings.
func anchors(text string) (names []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(text, -1) {
		plain := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, "#"+strings.ReplaceAll(plain, " ", "-"))
	}
	return names
}

func TestLinksLeadSomewhereAndEveryPageIsListed(t *testing.T) {
	root := testenv.Root(t)
	pages, _ := filepath.Glob(root + "/docs/*.md")
	pages = append(pages, root+"/CONTRIBUTING.md")
	listed := map[string]bool{}
	for _, page := range append(pages, root+"/README.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`).FindAllStringSubmatch(read(t, page), -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if link[2] != "" && !slices.Contains(anchors(read(t, target)), link[2]) {
				t.Errorf("%s: %s has no heading %s", page, target, link[2])
			}
			listed[target] = listed[target] || filepath.Base(page) == "README.md"
		}
	}
	for _, page := range pages {
		if !listed[page] {
			t.Errorf("the README does not link to %s", page)
		}
	}
}
