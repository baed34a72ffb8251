package filter

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/template/jinja"
)

var errTooDeep = fmt.Errorf("the data is nested more than %d deep", value.MaxDepth)

func combine(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		others  []value.Value
		unknown *value.Dict
		m       = merger{lists: "replace"}
	)
	if err := args.Bind("*", &others, "recursive?", &m.recursive, "list_merge?", &m.lists, "**", &unknown); err != nil {
		return nil, err
	} else if unknown.Len() > 0 {
		return nil, errors.New("'recursive' and 'list_merge' are the only valid keyword arguments")
	}
	dicts, err := flattened(append([]value.Value{in}, others...), 1, true, 0)
	if err != nil || len(dicts) == 0 {
		return value.NewDict(), err
	}
	// From the right, as Ansible does: the order shows in how lists are merged.
	result := dicts[len(dicts)-1]
	for _, base := range slices.Backward(dicts[:len(dicts)-1]) {
		if result, err = m.mergeValues(base, result); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// MergeFacts joins the facts of two modules: mappings are merged, and lists take the items they lack.
func MergeFacts(base, over *value.Dict) *value.Dict {
	return merger{recursive: true, lists: "append_rp"}.merge(base, over, 0)
}

type merger struct {
	recursive bool
	lists     string
}

func (m merger) mergeValues(base, over value.Value) (value.Value, error) {
	if !slices.Contains([]string{"replace", "keep", "append", "prepend", "append_rp", "prepend_rp"}, m.lists) {
		return nil, errors.New("merge_hash: 'list_merge' argument can only be equal to 'replace', 'keep', 'append', 'prepend', 'append_rp' or 'prepend_rp'")
	}
	baseDict, ok := base.(*value.Dict)
	overDict, alsoOK := over.(*value.Dict)
	if !ok || !alsoOK {
		return nil, fmt.Errorf("failed to combine variables, expected dicts but got a '%s' and a '%s'", base.TypeName(), over.TypeName())
	}
	return m.merge(baseDict, overDict, 0), nil
}

func (m merger) merge(base, over *value.Dict, depth int) *value.Dict {
	if value.Equal(base, over) || depth > value.MaxDepth {
		return over.Copy()
	}
	out := base.Copy()
	for key, v := range over.All() {
		switch old, _ := out.GetKey(key); old := old.(type) {
		case *value.Dict:
			if dict, ok := v.(*value.Dict); ok && m.recursive {
				v = m.merge(old, dict, depth+1)
			}
		case *value.List:
			if list, ok := v.(*value.List); ok && !list.Tuple && !old.Tuple && m.lists != "replace" {
				v = value.NewList(m.mergeLists(old.Items(), list.Items())...)
			}
		}
		out.SetKey(key, v)
	}
	return out
}

func (m merger) mergeLists(base, over []value.Value) []value.Value {
	where, withoutRepeats := strings.CutSuffix(m.lists, "_rp")
	if withoutRepeats {
		base = newSet(over).sift(base, false)
	}
	switch where {
	case "append":
		return slices.Concat(base, over)
	case "prepend":
		return slices.Concat(over, base)
	}
	return slices.Clone(base)
}

func flatten(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	levels, skipNulls := value.MaxDepth+1, true
	list, err := items(in, args, "levels?", &levels, "skip_nulls?", &skipNulls)
	if err == nil {
		list, err = flattened(list, levels, skipNulls, 0)
	}
	return value.NewList(list...), err
}

func flattened(list []value.Value, levels int, skipNulls bool, depth int) ([]value.Value, error) {
	if depth > value.MaxDepth {
		return nil, errTooDeep
	}
	var out []value.Value
	for _, item := range list {
		s, _ := value.AsString(item)
		if inner, ok := item.(*value.List); ok && depth < levels {
			flat, err := flattened(inner.Items(), levels, skipNulls, depth+1)
			if err != nil {
				return nil, err
			}
			out = append(out, flat...)
		} else if !skipNulls || !value.IsNone(item) && s != "None" && s != "null" {
			out = append(out, item)
		}
	}
	return out, firstUndefined(list)
}

func dictToItems(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	keyName, valueName := "key", "value"
	err := args.Bind("key_name?", &keyName, "value_name?", &valueName)
	dict, ok := in.(*value.Dict)
	if !ok {
		return nil, typeError("dict2items requires a dictionary, got <class '%s'> instead.", in)
	}
	out := value.NewList()
	for key, v := range dict.All() {
		out.Append(value.NewDictSize(2).Set(keyName, key).Set(valueName, v))
	}
	return out, err
}

func itemsToDict(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var keyName, valueName value.Value = value.String("key"), value.String("value")
	if err := args.Bind("key_name?", &keyName, "value_name?", &valueName); err != nil {
		return nil, err
	}
	list, ok := in.(*value.List)
	if !ok {
		return nil, typeError("items2dict requires a list, got <class '%s'> instead.", in)
	} else if err := firstUndefined(list.Items()); err != nil {
		return nil, err
	}
	out := value.NewDictSize(list.Len())
	for _, item := range list.Items() {
		key, hasKey := py.Item(item, keyName)
		v, hasValue := py.Item(item, valueName)
		if _, isDict := item.(*value.Dict); isDict && (!hasKey || !hasValue) {
			return nil, fmt.Errorf("items2dict requires each dictionary in the list to contain the keys '%s' and '%s', got %s instead.",
				value.Text(keyName), value.Text(valueName), value.Repr(in))
		} else if !hasKey || !hasValue || !hashable(key) {
			return nil, cmp.Or(firstUndefined([]value.Value{key}), fmt.Errorf("items2dict requires a list of dictionaries, got %s instead.", value.Repr(in)))
		}
		out.SetKey(key, v)
	}
	return out, nil
}

func extract(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var container, more value.Value
	if err := args.Bind("container", &container, "morekeys?", &more); err != nil {
		return nil, err
	}
	keys := []value.Value{in}
	if list, ok := more.(*value.List); ok {
		keys = append(keys, list.Items()...)
	} else if !value.IsNone(more) {
		keys = append(keys, more)
	}
	for _, key := range keys {
		container = c.Evaluator.Attribute(container, key)
	}
	return container, nil
}

// Members returns the items of a list or the values of a dict.
func Members(v value.Value) ([]value.Value, bool) {
	switch v := v.(type) {
	case *value.List:
		return v.Items(), true
	case *value.Dict:
		var values []value.Value
		for _, item := range v.All() {
			values = append(values, item)
		}
		return values, true
	}
	return nil, false
}

func subelements(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		path        value.Value
		skipMissing bool
	)
	if err := args.Bind("subelements", &path, "skip_missing?", &skipMissing); err != nil {
		return nil, err
	}
	elements, ok := Members(in)
	if !ok {
		return nil, errors.New("obj must be a list of dicts or a nested dict")
	}
	if dotted, ok := value.AsString(path); ok {
		path = value.Strings(strings.Split(dotted, "."))
	}
	keys, ok := path.(*value.List)
	if !ok || keys.Len() == 0 {
		return nil, errors.New("subelements must be a list or a string")
	}
	out := value.NewList()
	for _, element := range elements {
		list, err := listAt(element, keys.Items(), skipMissing)
		if err != nil {
			return nil, err
		}
		for _, item := range list.Items() {
			out.Append(value.NewTuple(element, item))
		}
	}
	return out, nil
}

func listAt(v value.Value, keys []value.Value, skipMissing bool) (*value.List, error) {
	for _, key := range keys {
		inner, found := py.Item(v, key)
		switch _, isDict := v.(*value.Dict); {
		case !found && !isDict:
			return nil, fmt.Errorf("the key %s should point to a dictionary, got '%s'", value.Text(key), value.Text(v))
		case !found && skipMissing:
			return nil, nil
		case !found:
			return nil, fmt.Errorf("could not find %s key in iterated item %s", value.Repr(key), value.Repr(v))
		}
		if undefined, ok := inner.(*value.Undefined); ok {
			return nil, undefined.Err
		}
		v = inner
	}
	list, ok := v.(*value.List)
	if !ok {
		return nil, fmt.Errorf("the key %s should point to a list, got %s", value.Repr(keys[len(keys)-1]), value.Repr(v))
	}
	return list, nil
}

func rekeyOnMember(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var member value.Value
	duplicates := "error"
	if err := args.Bind("key", &member, "duplicates?", &duplicates); err != nil {
		return nil, err
	} else if duplicates != "error" && duplicates != "overwrite" {
		return nil, fmt.Errorf("duplicates parameter to rekey_on_member has unknown value '%s'", duplicates)
	}
	elements, ok := Members(in)
	if !ok {
		return nil, errors.New("Type is not a valid list, set, or dict")
	}
	out := value.NewDict()
	for _, element := range elements {
		dict, ok := element.(*value.Dict)
		if !ok {
			return nil, cmp.Or(firstUndefined(elements), errors.New("List item is not a valid dict"))
		}
		switch key, found := dict.GetKey(member); {
		case !found:
			return nil, fmt.Errorf(c.Profile.TemplateWording("Key '%s' was not found.", "Key %s was not found"), value.Text(member))
		case !hashable(key):
			return nil, typeError("unhashable type: '%s'", key)
		case out.HasKey(key) && duplicates == "error":
			return nil, fmt.Errorf(c.Profile.TemplateWording("Key '%s' is not unique, cannot convert to dict.",
				"Key %s is not unique, cannot correctly turn into dict"), value.Text(key))
		default:
			out.SetKey(key, dict)
		}
	}
	return out, nil
}
