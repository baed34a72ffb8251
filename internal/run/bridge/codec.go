package bridge

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"muster/internal/base/value"
)

// tagKey marks an object that stands for something JSON lacks; codec.py is the other end.
const tagKey = "__muster"

// maxNesting stops a list that contains itself.
const maxNesting = 400

var errTooDeep = fmt.Errorf("a value nested more than %d deep cannot be given to a plugin", maxNesting)

// verbatim is data that is already encoded.
type verbatim struct{ value.Value }

// codec turns values into the JSON data of one call and back, and remembers what was secret or unsafe in them.
type codec struct {
	decrypt func(value.Vaulted) (value.Str, error)
	// sent is the union of the spreading marks of all that was encoded.
	sent    value.Marks
	secrets []value.Str
	// loan is set for a filter, test or lookup.
	loan *loan
}

func tagged(tag string, data value.Value) value.Value {
	return value.NewDictSize(2).Set(tagKey, value.String(tag)).Set("data", data)
}

func (c *codec) encode(v value.Value) (value.Value, error) { return c.encodeAt(v, 0) }

func (c *codec) encodeAt(v value.Value, depth int) (value.Value, error) {
	if depth > maxNesting {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case verbatim:
		return v.Value, nil
	case value.NoneType, value.Bool, value.Int, value.BigInt, value.Float:
		return v, nil
	case value.Str:
		return c.encodeText(v), nil
	case value.Vaulted:
		text, err := c.decrypt(v)
		return c.encodeText(text), err
	case value.OmitType:
		return tagged("omit", value.None), nil
	case value.Time:
		return tagged(v.TypeName(), value.String(v.ISO("T"))), nil
	case *value.List:
		return c.encodeList(v, depth)
	case *value.Dict:
		return c.encodeDict(v, depth)
	case *value.Undefined:
		return nil, v.Err
	}
	return nil, fmt.Errorf("a %s cannot be given to a plugin", v.TypeName())
}

func (c *codec) encodeText(text value.Str) value.Value {
	c.sent |= text.Marks & value.Spreading
	for _, span := range text.SecretSpans() {
		c.secrets = append(c.secrets, value.String(text.S[span.Start:span.End]).Marked(span.Marks))
	}
	switch {
	case text.Marks.Has(value.Trusted):
		return tagged("trusted", text)
	case text.Marks.Has(value.Unsafe) || strings.Contains(text.S, "{"):
		// Before 2.19, Ansible would take any other string for a template.
		return tagged("unsafe", text)
	}
	return text
}

func (c *codec) encodeList(list *value.List, depth int) (_ value.Value, err error) {
	items := make([]value.Value, list.Len())
	for i, item := range list.Items() {
		if items[i], err = c.encodeAt(item, depth+1); err != nil {
			return nil, err
		}
	}
	if list != nil && list.Tuple {
		return tagged("tuple", value.NewList(items...)), nil
	}
	return value.NewList(items...), nil
}

func (c *codec) encodeDict(dict *value.Dict, depth int) (value.Value, error) {
	object, pairs := value.NewDictSize(dict.Len()), value.NewList()
	// A host could send the tag itself, hoping to be trusted.
	asPairs := dict.Has(tagKey) || slices.ContainsFunc(dict.Keys(), func(key value.Value) bool { return key.TypeName() != "str" })
	for key, item := range dict.All() {
		item, err := c.encodeAt(item, depth+1)
		if err != nil {
			return nil, err
		}
		if !asPairs {
			object.SetKey(key, item)
			continue
		}
		if key, err = c.encodeAt(key, depth+1); err != nil {
			return nil, err
		}
		pairs.Append(value.NewList(key, item))
	}
	if asPairs {
		return tagged("pairs", pairs), nil
	}
	return object, nil
}

// quotes reports whether text holds a secret. A short one may be in any text by chance, and counts only as all of it.
func quotes(text, secret string) bool {
	const telling = 12
	return text == secret || len(secret) >= telling && strings.Contains(text, secret)
}

// decode reads what a worker sent. Text that holds a secret which the worker was given is secret too.
func (c *codec) decode(v value.Value) value.Value {
	switch v := v.(type) {
	case value.Str:
		for _, secret := range c.secrets {
			if quotes(v.S, secret.S) {
				v = v.Marked(secret.Marks)
			}
		}
		return v
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = c.decode(item)
		}
		return value.NewList(items...)
	case *value.Dict:
		if data, ok := v.Get("data"); ok && v.Has(tagKey) {
			if tag := v.Text(tagKey); c.loan != nil && (tag == "part" || tag == "failure") {
				return c.loan.takeBack(tag, c.decode(data))
			}
			return untagged(v.Text(tagKey), c.decode(data))
		}
		dict := value.NewDictSize(v.Len())
		for key, item := range v.All() {
			dict.SetKey(key, c.decode(item))
		}
		return dict
	}
	return v
}

func untagged(tag string, data value.Value) value.Value {
	text, _ := data.(value.Str)
	list, _ := data.(*value.List)
	switch tag {
	case "trusted":
		return text.Marked(value.Trusted)
	case "unsafe":
		return text.Marked(value.Unsafe)
	case "omit":
		return value.Omit
	case "tuple":
		return value.NewTuple(list.Items()...)
	case "pairs":
		dict := value.NewDict()
		for _, pair := range list.Items() {
			dict.SetKey(pair.(*value.List).At(0), pair.(*value.List).At(1))
		}
		return dict
	}
	if moment, err := parseTime(text.S); err == nil {
		return moment
	}
	return text
}

func parseTime(iso string) (value.Time, error) {
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04:05", time.RFC3339} {
		if t, err := time.Parse(layout, iso); err == nil {
			return value.Time{T: t, DateOnly: layout == time.DateOnly, Zoned: layout == time.RFC3339}, nil
		}
	}
	return value.Time{}, errors.ErrUnsupported
}
