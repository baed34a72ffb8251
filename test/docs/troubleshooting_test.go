package docs

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"muster/test/testenv"
)

// hole stands for a part of a message that is computed.
const hole = "\x00"

var formatVerb = regexp.MustCompile(`%[-+#.\d]*[a-z]`)

// spelled returns a string literal, or a sum that has some, with holes.
func spelled(node ast.Node) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		if text, err := strconv.Unquote(node.Value); err == nil {
			return formatVerb.ReplaceAllString(text, hole)
		}
	case *ast.BinaryExpr:
		if node.Op == token.ADD {
			return spelled(node.X) + spelled(node.Y)
		}
	}
	return hole
}

// messagesInSource returns the texts in muster's code that are long enough to tell one message from another.
func messagesInSource(t *testing.T) (messages []string) {
	err := filepath.WalkDir(testenv.Root(t)+"/internal", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			if text := spelled(node); len(text)-strings.Count(text, hole) >= 12 {
				messages = append(messages, text)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return messages
}

// A heading is a whole message with its holes filled, or a part of one that has none.
func TestTroubleshootingQuotesMessagesThatExist(t *testing.T) {
	messages := messagesInSource(t)
	var patterns []*regexp.Regexp
	for _, message := range messages {
		if pattern, err := regexp.Compile(`^` + strings.ReplaceAll(regexp.QuoteMeta(message), hole, `.*`) + `$`); err == nil {
			patterns = append(patterns, pattern)
		}
	}
	headings := regexp.MustCompile("(?m)^### (.*)$").FindAllStringSubmatch(read(t, testenv.Root(t)+"/docs/troubleshooting.md"), -1)
	if len(headings) == 0 {
		t.Fatal("the page quotes no message")
	}
	for _, heading := range headings {
		quoted := strings.Trim(heading[1], "`")
		if !slices.ContainsFunc(messages, func(message string) bool { return strings.Contains(message, quoted) }) &&
			!slices.ContainsFunc(patterns, func(pattern *regexp.Regexp) bool { return pattern.MatchString(quoted) }) {
			t.Errorf("no code prints: %s", quoted)
		}
	}
}
