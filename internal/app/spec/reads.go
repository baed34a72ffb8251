package spec

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
)

// Field is a part of the variable `app` that can change under a running unit without a new revision or config.
type Field string

// The fields.
const (
	Address Field = "address"
	Leader  Field = "leader"
	Peers   Field = "peers"
)

var (
	namesField = regexp.MustCompile(`\bapp\s*(?:\.get\(\s*['"]|\[\s*\\?['"]+|\.\s*)(address|leader|peers)\b`)
	// takesAll finds `app` handed on whole, as in {{ app | to_json }}.
	takesAll = regexp.MustCompile(`(?:\{\{-?|[(=,:]|\bin\s)\s*app\s*(?:\||-?[}%]\}|[),]|\[\s*[a-z]|\.items\b)`)
)

// fieldsRead searches the text of a role. One that reads no field is not disturbed when they change.
func fieldsRead(role string) (fields []Field, err error) {
	files := os.DirFS(role)
	err = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git":
			return fs.SkipDir
		case !entry.Type().IsRegular():
			return nil
		}
		text, err := fs.ReadFile(files, name)
		if takesAll.Match(text) {
			fields = append(fields, Address, Leader, Peers)
		}
		for _, match := range namesField.FindAllSubmatch(text, -1) {
			fields = append(fields, Field(match[1]))
		}
		return err
	})
	slices.Sort(fields)
	return slices.Compact(fields), err
}
