// Package filter holds the filters and tests that Ansible adds to Jinja.
//
// A filter that meets a case which only the Python original handles fails with module.ErrUsePython.
package filter

import (
	"sync"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/py/pypath"
	"muster/internal/py/shellwords"
	"muster/internal/template/jinja"
)

// Filters returns ansible-core's filters by their short names. The caller must not change the map.
var Filters = sync.OnceValue(func() map[string]jinja.Filter {
	return map[string]jinja.Filter{
		"bool":       toBool,
		"mandatory":  mandatory,
		"ternary":    ternary,
		"type_debug": typeDebug,

		"combine":         combine,
		"dict2items":      dictToItems,
		"extract":         extract,
		"flatten":         flatten,
		"items2dict":      itemsToDict,
		"rekey_on_member": rekeyOnMember,
		"subelements":     subelements,

		"difference":           setFilter(difference),
		"intersect":            setFilter(intersect),
		"symmetric_difference": setFilter(symmetricDifference),
		"union":                setFilter(union),
		"unique":               unique,

		"combinations": combinations,
		"permutations": permutations,
		"product":      product,
		"random":       random,
		"shuffle":      shuffle,
		"zip":          zip,
		"zip_longest":  zipLongest,

		"human_readable": humanReadable,
		"human_to_bytes": humanToBytes,
		"log":            logarithm,
		"pow":            power,
		"root":           root,

		"b64decode":     base64Decode,
		"b64encode":     base64Encode,
		"from_json":     fromJSON,
		"from_yaml":     fromYAML,
		"from_yaml_all": fromYAMLAll,
		"to_json":       toJSON,
		"to_nice_json":  toNiceJSON,
		"to_nice_yaml":  toNiceYAML,
		"to_yaml":       toYAML,

		"checksum":        digestWith("sha1"),
		"hash":            digest,
		"mask_secrets":    maskSecrets,
		"register_secret": registerSecret,
		"md5":             digestWith("md5"),
		"password_hash":   passwordHash,
		"sha1":            digestWith("sha1"),
		"to_uuid":         toUUID,
		"unvault":         unvault,
		"vault":           toVault,

		"comment":       comment,
		"quote":         quote,
		"regex_escape":  regexEscape,
		"regex_findall": regexFindAll,
		"regex_replace": regexReplace,
		"regex_search":  regexSearch,
		"split":         split,
		"strftime":      strftime,
		"to_datetime":   toDatetime,
		"urldecode":     onText(urlDecode),
		"urlsplit":      urlSplit,

		"basename":       onText(pypath.Base),
		"commonpath":     commonPath,
		"dirname":        onText(pypath.Dir),
		"expanduser":     onText(expandUser),
		"expandvars":     onText(expandVariables),
		"fileglob":       fileGlob,
		"normpath":       onText(pypath.Normalize),
		"path_join":      joinPaths,
		"realpath":       onText(realPath),
		"relpath":        relativePath,
		"splitext":       toPair(pypath.SplitExt),
		"win_basename":   onText(windowsBase),
		"win_dirname":    onText(windowsDir),
		"win_splitdrive": toPair(pypath.SplitDrive),
	}
})

// text returns the input of a filter that takes only a string, having bound its arguments.
func text(in value.Value, args jinja.Args, signature ...any) (string, error) {
	s, ok := value.AsString(in)
	if !ok {
		return "", typeError("expected str, bytes or os.PathLike object, not %s", in)
	}
	return s, args.Bind(signature...)
}

// items returns the input of a filter that takes anything iterable, having bound its arguments.
func items(in value.Value, args jinja.Args, signature ...any) ([]value.Value, error) {
	list, err := py.AsList(in)
	if err != nil {
		return nil, err
	}
	return list.Items(), args.Bind(signature...)
}

func onText(change func(string) string) jinja.Filter {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		s, err := text(in, args)
		return value.String(change(s)), err
	}
}

func toPair(cut func(string) (string, string)) jinja.Filter {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
		s, err := text(in, args)
		first, second := cut(s)
		return value.NewTuple(value.String(first), value.String(second)), err
	}
}

func quote(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	if value.IsNone(in) {
		in = value.String("")
	}
	return value.String(shellwords.Quote(value.Text(in))), args.Bind()
}

func split(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	s, ok := value.AsString(in)
	if !ok {
		return nil, typeError("descriptor 'split' for 'str' objects doesn't apply to a '%s' object", in)
	}
	return py.CallMethod(s, "split", args)
}
