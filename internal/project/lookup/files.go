package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/project/content"
	"muster/internal/py"
	"muster/internal/py/pycodec"
	"muster/internal/py/pypath"
	"muster/internal/template/jinja"
	"muster/internal/template/templatefile"
)

// read returns the decrypted text of a file from a files/ folder.
func (c call) read(name, encoding string) (value.Str, *diag.Source, error) {
	codec, err := pycodec.Named(encoding)
	if err != nil {
		return value.Str{}, nil, module.UsePython(err.Error())
	}
	path, err := content.FindFile(c.searchPath(), "files", name)
	if missing, ok := errors.AsType[*content.NotFoundError](err); ok {
		fault := diag.Errorf(c.Pos, "No such file or directory: '%s'", name)
		if len(missing.Searched) > 0 {
			fault.Help = "Searched in: " + strings.Join(missing.Searched, ", ")
		}
		return value.Str{}, nil, fault
	}
	src, err := c.Loader.Source(path)
	if err != nil {
		return value.Str{}, nil, err
	}
	text, err := codec.Decode(src.Text)
	if src.Secret {
		return value.String(text).Marked(value.Secret), src, err
	}
	return value.String(text), src, err
}

// readText is read for a file that is parsed, and would give nothing if it were in another encoding than the one named.
func (c call) readText(name, encoding string) (value.Str, *diag.Source, error) {
	text, src, err := c.read(name, encoding)
	if err == nil {
		err = textfile.Check(&diag.Source{Path: src.Path, Text: text.S})
	}
	return text, src, err
}

func file(c call, name string) ([]value.Value, error) {
	var o struct {
		Left  bool `arg:"lstrip"`
		Right bool `arg:"rstrip" default:"true"`
	}
	if err := c.bind(&o, nil); err != nil {
		return nil, err
	}
	text, _, err := c.read(name, "")
	if err != nil {
		return nil, fmt.Errorf(c.Profile.TemplateWording("Unable to access the file '%s': File not found or not readable: %w",
			"The 'file' lookup had an issue accessing the file '%s'. file not found or not readable: %w"), name, err)
	}
	if o.Left {
		text.S = strings.TrimLeftFunc(text.S, py.IsSpace)
	}
	if o.Right {
		text.S = strings.TrimRightFunc(text.S, py.IsSpace)
	}
	return one(text), nil
}

func unvault(c call, name string) ([]value.Value, error) {
	text, _, err := c.read(name, "")
	if err != nil {
		return nil, fmt.Errorf("Unable to find file matching \"%s\" or to open it: %w", name, err)
	}
	return one(text), nil
}

func fileGlob(c call, pattern string) ([]value.Value, error) {
	var folders []string
	if dir := pypath.Dir(pattern); dir == "" {
		for _, dir := range c.searchPath() {
			folders = append(folders, pypath.Join(dir, "files"), dir)
		}
	} else if folder, ok := c.find("files", dir); ok {
		folders = append(folders, folder)
	}
	for _, folder := range folders {
		if found := pypath.Files(pypath.Join(folder, pypath.Base(pattern))); len(found) > 0 {
			return value.Strings(found).Items(), nil
		}
	}
	return nil, nil
}

// subdirOption tells first_found which folders suit the action of the task that loops over it.
const subdirOption = "_subdir"

func firstFound(c call, terms []value.Value) ([]value.Value, error) {
	search := fileSearch{options: c.options}
	if files, given := c.options.Get("files"); given && len(terms) == 0 {
		terms = one(files)
	}
	if err := search.add(terms); err != nil {
		return nil, err
	}
	subdir, searchPath := c.options.Text(subdirOption), c.searchPath()
	if action, ok := c.Ctx.Value(actionKey{}).(string); ok {
		subdir = subdirFor(action)
	} else if c.Profile.FirstFoundInFiles || c.Profile.FirstFoundFollowsAction {
		subdir = cmp.Or(subdir, "files")
	}
	for _, name := range search.names {
		if path, err := content.FindFile(searchPath, subdir, name); err == nil {
			return one(value.String(filepath.Clean(path))), nil
		}
	}
	flag, _ := search.options.Get("skip")
	if skip, _ := value.ParseBool(flag); skip {
		return nil, nil
	}
	return nil, diag.Errorf(c.Pos, "No file was found when using first_found.").WithHelp("Tried: %s.", strings.Join(search.names, ", "))
}

// fileSearch gathers names. A term that is a dict replaces the options, for itself and for the terms after it.
type fileSearch struct {
	options *value.Dict
	names   []string
}

func (s *fileSearch) add(terms []value.Value) error {
	for _, term := range terms {
		switch term := term.(type) {
		case *value.List:
			if err := s.add(term.Items()); err != nil {
				return err
			}
		case *value.Dict:
			s.options = term
			files, _ := term.Get("files")
			s.addFiles(files)
		case value.Str:
			s.addFiles(term)
		default:
			return fmt.Errorf("Invalid term supplied. A string, dict or list is required, not '%s'.", term.TypeName())
		}
	}
	return nil
}

func (s *fileSearch) addFiles(files value.Value) {
	paths, _ := s.options.Get("paths")
	folders := separated(paths, ",:;")
	if len(folders) == 0 {
		folders = []string{""}
	}
	for _, folder := range folders {
		for _, name := range separated(files, ",;") {
			s.names = append(s.names, pypath.Join(folder, name))
		}
	}
}

// separated returns the names in a string or in nested lists of strings.
func separated(v value.Value, separators string) []string {
	if value.IsNone(v) {
		return nil
	}
	list, ok := v.(*value.List)
	if !ok {
		return strings.FieldsFunc(value.Text(v), func(r rune) bool { return strings.ContainsRune(separators, r) })
	}
	var names []string
	for _, item := range list.Items() {
		names = append(names, separated(item, separators)...)
	}
	return names
}

func template(c call, name string) ([]value.Value, error) {
	var o struct {
		ConvertData   bool        `arg:"convert_data" default:"true"`
		Native        bool        `arg:"jinja2_native"`
		Vars          *value.Dict `arg:"template_vars"`
		VariableStart string      `arg:"variable_start_string"`
		VariableEnd   string      `arg:"variable_end_string"`
		CommentStart  string      `arg:"comment_start_string"`
		CommentEnd    string      `arg:"comment_end_string"`
		TrimBlocks    bool        `arg:"trim_blocks" default:"true"`
	}
	if err := c.bind(&o, nil); err != nil {
		return nil, err
	}
	path, found := c.find("templates", name)
	if !found {
		return nil, fmt.Errorf("the template file %s could not be found for the lookup", name)
	}
	f := templatefile.File{Name: name, Path: path, SearchPath: c.searchPath(), OwnFolderFirst: true,
		Managed: c.Config.AnsibleManaged, Vars: o.Vars, Loader: c.Loader, Profile: c.Profile}
	ev, src, err := f.Open(c.Evaluator)
	if err != nil {
		return nil, err
	}
	convert := o.ConvertData && (o.Native || !c.Config.Jinja2Native)
	result, err := ev.RenderValue(src, jinja.FileOptions{
		Load: f.Include, TrimBlocks: o.TrimBlocks, ConvertData: convert,
		VariableStart: o.VariableStart, VariableEnd: o.VariableEnd, CommentStart: o.CommentStart, CommentEnd: o.CommentEnd,
	})
	if text, ok := result.(value.Str); ok && !convert && c.Profile.RendersToText {
		result = text.Marked(value.Verbatim)
	}
	return one(result), err
}
