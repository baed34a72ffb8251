package value

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"sync"
)

// From converts Go data: scalars, slices, maps with string keys (sorted), pointers (nil is None) and structs.
// A struct field is included when it has a tag such as `key:"name"` or `key:"name,omitempty"`;
// embedded structs are flattened.
func From(data any) Value {
	switch data := data.(type) {
	case nil:
		return None
	case string:
		return String(data)
	case []byte:
		return String(string(data))
	}
	return fromReflected(reflect.ValueOf(data))
}

func fromReflected(r reflect.Value) Value {
	if kind := r.Kind(); (kind == reflect.Pointer || kind == reflect.Interface) && r.IsNil() {
		return None
	}
	if v, ok := reflect.TypeAssert[Value](r); ok {
		return v
	}
	switch {
	case r.CanInt():
		return Int(r.Int())
	case r.CanUint() && r.Uint() <= math.MaxInt64:
		return Int(r.Uint())
	case r.CanUint():
		return Integer(new(big.Int).SetUint64(r.Uint()))
	case r.CanFloat():
		return Float(r.Float())
	}
	switch r.Kind() {
	case reflect.Bool:
		return Bool(r.Bool())
	case reflect.String:
		return String(r.String())
	case reflect.Pointer, reflect.Interface:
		return fromReflected(r.Elem())
	case reflect.Slice, reflect.Array:
		items := make([]Value, r.Len())
		for i := range items {
			items[i] = fromReflected(r.Index(i))
		}
		return NewList(items...)
	case reflect.Map:
		keys := r.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return strings.Compare(a.String(), b.String()) })
		dict := NewDictSize(len(keys))
		for _, key := range keys {
			dict.Set(key.String(), fromReflected(r.MapIndex(key)))
		}
		return dict
	case reflect.Struct:
		return addFields(NewDictSize(r.NumField()), r)
	default:
		panic(fmt.Sprintf("value.From: a %s is not data", r.Type()))
	}
}

func addFields(dict *Dict, r reflect.Value) *Dict {
	for _, field := range fieldsOf(r.Type()) {
		content := r.Field(field.index)
		switch {
		case field.key == nil:
			if embedded := reflect.Indirect(content); embedded.Kind() == reflect.Struct {
				addFields(dict, embedded)
			}
		case !field.omitEmpty || !content.IsZero():
			dict.SetKey(field.key, fromReflected(content))
		}
	}
	return dict
}

// taggedField has no key if it is embedded.
type taggedField struct {
	index     int
	key       Value
	omitEmpty bool
}

var taggedFields sync.Map // reflect.Type to []taggedField

func fieldsOf(t reflect.Type) (fields []taggedField) {
	if known, ok := taggedFields.Load(t); ok {
		return known.([]taggedField)
	}
	for i := range t.NumField() {
		field := t.Field(i)
		if name, option, _ := strings.Cut(field.Tag.Get("key"), ","); name != "" {
			fields = append(fields, taggedField{i, String(name), option == "omitempty"})
		} else if field.Anonymous {
			fields = append(fields, taggedField{index: i})
		}
	}
	taggedFields.Store(t, fields)
	return fields
}
