package filter

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"muster/internal/base/value"
	"muster/internal/host/module/fileops"
	"muster/internal/py"
	"muster/internal/template/filter/versions"
	"muster/internal/template/jinja"
)

// Tests returns ansible-core's tests by their short names. The caller must not change the map.
var Tests = sync.OnceValue(func() map[string]jinja.Test {
	tests := map[string]jinja.Test{}
	add := func(test jinja.Test, names ...string) {
		for _, name := range names {
			tests[name] = test
		}
	}
	add(resultFlag("failed"), "failed", "failure")
	add(not(resultFlag("failed")), "succeeded", "success", "successful")
	add(resultFlag("unreachable"), "unreachable")
	add(not(resultFlag("unreachable")), "reachable")
	add(resultFlag("skipped"), "skipped", "skip")
	add(changed, "changed", "change")
	add(timedOut, "timedout")
	add(asyncFlag("started"), "started")
	add(asyncFlag("finished"), "finished")

	add(regexTest("match"), "match")
	add(regexTest("search"), "search")
	add(regexTest(""), "regex")
	add(version, "version", "version_compare")
	add(uriTest(func(urlParts) bool { return true }), "uri")
	add(uriTest(func(u urlParts) bool { return u.netloc != "" || u.scheme == "file" }), "url")
	add(uriTest(func(u urlParts) bool { return u.scheme == "urn" }), "urn")

	add(truthy, "truthy")
	add(not(truthy), "falsy")
	add(anyItem(true), "any")
	add(not(anyItem(false)), "all")
	add(contains, "contains")
	add(inclusion(false), "subset", "issubset")
	add(inclusion(true), "superset", "issuperset")
	add(isNaN, "nan", "isnan")

	add(pathTest(filepath.IsAbs), "abs", "is_abs")
	add(pathTest(fileops.IsDir), "directory", "is_dir")
	add(pathTest(fileops.IsFile), "file", "is_file")
	add(pathTest(isLink), "link", "is_link")
	add(pathTest(exists), "exists")
	add(pathTest(func(path string) bool { return exists(path) || isLink(path) }), "link_exists")
	add(pathTest(isMount), "mount", "is_mount")
	add(sameFile, "same_file", "is_same_file")
	add(vaultEncrypted, "vault_encrypted")
	add(vaultedFile, "vaulted_file")
	return tests
})

func not(test jinja.Test) jinja.Test {
	return func(c *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		verdict, err := test(c, in, args)
		return !verdict, err
	}
}

func taskResult(test string, in value.Value, args jinja.Args) (*value.Dict, error) {
	result, ok := in.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("The '%s' test expects a dictionary", test)
	}
	return result, args.Bind()
}

func resultFlag(key string) jinja.Test {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		result, err := taskResult(key, in, args)
		return result.Flag(key), err
	}
}

func asyncFlag(key string) jinja.Test {
	return func(c *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		result, err := taskResult(key, in, args)
		if err == nil && !result.Has(key) {
			c.Warn.Warnf(c.Pos, "The '%s' test expects an async task, but a non-async task was tested", key)
			return true, nil
		}
		return result.Flag(key), err
	}
}

func changed(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	result, err := taskResult("changed", in, args)
	if result.Has("changed") {
		return result.Flag("changed"), err
	}
	return slices.ContainsFunc(result.List("results").Items(), func(item value.Value) bool {
		dict, _ := item.(*value.Dict)
		return dict.Flag("changed")
	}), err
}

func timedOut(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	result, err := taskResult("timedout", in, args)
	return result.Dict("timedout").Flag("period"), err
}

func version(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	var (
		other, strict    value.Value
		operator, scheme = "eq", ""
	)
	switch err := args.Bind("version", &other, "operator?", &operator, "strict?", &strict, "version_type?", &scheme); {
	case err != nil:
		return false, err
	case !value.IsNone(strict) && scheme != "":
		return false, errors.New("Cannot specify both 'strict' and 'version_type'")
	case !value.Truthy(in):
		return false, errors.New("Input version value cannot be empty")
	case !value.Truthy(other):
		return false, errors.New("Version parameter to compare against cannot be empty")
	case value.Truthy(strict):
		scheme = "strict"
	}
	return versions.Holds(cmp.Or(scheme, "loose"), value.Text(in), operator, value.Text(other))
}

func truthy(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	convert := false
	err := args.Bind("convert_bool?", &convert)
	if verdict, ok := value.ParseBool(in); ok && convert {
		return verdict, err
	}
	return value.Truthy(in), err
}

// anyItem looks for an item of the given truth.
func anyItem(truth bool) jinja.Test {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		list, err := items(in, args)
		if i := slices.IndexFunc(list, func(item value.Value) bool { return value.Truthy(item) == truth }); i >= 0 {
			return true, cmp.Or(err, firstUndefined(list[:i+1]))
		}
		return false, cmp.Or(err, firstUndefined(list))
	}
}

func contains(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	var item value.Value
	if err := args.Bind("value", &item); err != nil {
		return false, err
	}
	return py.Contains(in, item)
}

func inclusion(reversed bool) jinja.Test {
	return func(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		var other *value.List
		part, err := items(in, args, "b", &other)
		whole := other.Items()
		if reversed {
			part, whole = whole, part
		}
		return len(without(part, whole)) == 0, cmp.Or(err, firstUndefined(part), firstUndefined(whole))
	}
}

func isNaN(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	f, _ := in.(value.Float)
	return math.IsNaN(float64(f)), args.Bind()
}

func pathTest(check func(string) bool) jinja.Test {
	return func(c *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
		c.Evaluator.Consulted(jinja.Moment)
		path, err := text(in, args)
		return check(path), err
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isLink(path string) bool {
	info, err := fileops.Lstat(path)
	return err == nil && info.IsLink()
}

func isMount(path string) bool {
	info, err := fileops.Lstat(path)
	parent, parentErr := fileops.Stat(path + "/..")
	return err == nil && parentErr == nil && !info.IsLink() && (info.Dev != parent.Dev || info.SameFile(&parent))
}

func sameFile(_ *jinja.Call, in value.Value, args jinja.Args) (bool, error) {
	var other string
	path, bindErr := text(in, args, "f2", &other)
	first, firstErr := os.Stat(path)
	second, err := os.Stat(other)
	return os.SameFile(first, second), cmp.Or(bindErr, firstErr, err)
}
