package filter

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
	"muster/internal/template/jinja"
)

func expandUser(path string) string { return pypath.ExpandUser(path, os.LookupEnv) }

var variableSyntax = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\$(\w+|\{[^}]*\})`) })

func expandVariables(path string) string {
	return variableSyntax().ReplaceAllStringFunc(path, func(reference string) string {
		if content, set := os.LookupEnv(strings.Trim(reference[1:], "{}")); set {
			return content
		}
		return reference
	})
}

func realPath(path string) string { return fileops.Realpath(cmp.Or(path, ".")) }

func windowsBase(path string) string {
	_, name := pypath.SplitWindows(path)
	return name
}

func windowsDir(path string) string {
	dir, _ := pypath.SplitWindows(path)
	return dir
}

func relativePath(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var start string
	path, err := text(in, args, "start?", &start)
	if err != nil || path == "" {
		return nil, cmp.Or(err, errors.New("no path specified"))
	}
	path, pathErr := filepath.Abs(path)
	start, startErr := filepath.Abs(start)
	relative, err := filepath.Rel(start, path)
	return value.String(relative), cmp.Or(pathErr, startErr, err)
}

func fileGlob(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	pattern, err := text(in, args)
	return value.Strings(pypath.Files(pattern)), err
}

func pathList(list *value.List, args jinja.Args) ([]string, error) {
	paths := make([]string, list.Len())
	for i, item := range list.Items() {
		var err error
		if paths[i], err = text(item, args); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func joinPaths(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	if _, ok := in.(value.Str); ok {
		return in, args.Bind()
	}
	list, ok := in.(*value.List)
	if !ok || list.Len() == 0 {
		return nil, typeError("|path_join expects string or sequence, got <class '%s'> instead.", in)
	}
	paths, err := pathList(list, args)
	joined := ""
	for _, path := range paths {
		joined = pypath.Join(joined, path)
	}
	return value.String(joined), err
}

func commonPath(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	list, ok := in.(*value.List)
	if !ok {
		return nil, typeError("|commonpath expects sequence, got <class '%s'> instead.", in)
	}
	paths, listErr := pathList(list, args)
	common, err := pypath.Common(paths)
	return value.String(common), cmp.Or(listErr, err)
}
