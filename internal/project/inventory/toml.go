package inventory

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/BurntSushi/toml"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

func (r *reader) readTOML() error {
	src, err := r.Loader.Text(r.source)
	if err != nil {
		return err
	}
	var data map[string]any
	meta, err := toml.Decode(src.Text, &data)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		return diag.Errorf(diag.Pos{Src: src, Line: int32(syntax.Position.Line), Col: int32(syntax.Position.Col)}, "%s", syntax.Message)
	} else if err != nil {
		return err
	}
	order := tomlOrder{}
	for _, key := range meta.Keys() {
		for i := range key {
			if path := strings.Join(key[:i+1], "\x00") + "\x00"; order[path] == 0 {
				order[path] = len(order) + 1
			}
		}
	}
	return r.readTree(written(order.convert(data, ""), diag.Pos{Src: src}), true)
}

// tomlOrder ranks the paths of keys by where they first appear, which Go's maps forget.
type tomlOrder map[string]int

func (o tomlOrder) convert(data any, path string) value.Value {
	switch data := data.(type) {
	case map[string]any:
		dict := value.NewDictSize(len(data))
		rank := func(a, b string) int { return cmp.Or(o[path+a+"\x00"]-o[path+b+"\x00"], strings.Compare(a, b)) }
		for _, key := range slices.SortedFunc(maps.Keys(data), rank) {
			dict.Set(key, o.convert(data[key], path+key+"\x00"))
		}
		return dict
	case []map[string]any:
		return convertTOMLList(o, data, path)
	case []any:
		return convertTOMLList(o, data, path)
	case time.Time:
		return tomlTime(data)
	}
	return value.From(data)
}

func convertTOMLList[T any](o tomlOrder, items []T, path string) value.Value {
	list := value.NewList()
	for _, item := range items {
		list.Append(o.convert(item, path))
	}
	return list
}

// tomlTime tells TOML's kinds of time apart by the zone names that the library gives them.
func tomlTime(t time.Time) value.Value {
	switch zone := t.Location().String(); zone {
	case "time-local":
		return value.String(t.Format(time.TimeOnly))
	case "date-local", "datetime-local":
		_, offset := t.Zone()
		return value.Time{T: t.Add(time.Duration(offset) * time.Second).UTC(), DateOnly: zone == "date-local"}
	}
	return value.Time{T: t, Zoned: true}
}
