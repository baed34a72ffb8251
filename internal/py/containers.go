package py

import (
	"errors"
	"fmt"
	"slices"

	"muster/internal/base/value"
)

// Lists share their items with slices and running loops, so every change but an append makes new storage.
func listMethod(name string) method[*value.List] {
	switch name {
	case "append":
		return listAppend
	case "extend":
		return listExtend
	case "insert":
		return listInsert
	case "pop":
		return listPop
	case "remove":
		return listRemove
	case "index":
		return listIndex
	case "count":
		return listCount
	case "sort":
		return listSort
	case "copy":
		return nullary((*value.List).Copy)
	case "clear":
		return nullary(func(l *value.List) value.Value { l.Replace(nil); return value.None })
	case "reverse":
		return nullary(func(l *value.List) value.Value { l.Replace(Reversed(l)); return value.None })
	}
	return nil
}

// Reversed returns the items of a list, last first.
func Reversed(l *value.List) []value.Value { return stepped(l.Len()-1, -1, -1, l.At) }

func grow(l *value.List, items ...value.Value) (value.Value, error) {
	if l.Len()+len(items) > MaxItems {
		return nil, ErrTooManyItems
	}
	l.Append(items...)
	return value.None, nil
}

func listAppend(l *value.List, args Args) (value.Value, error) {
	var item value.Value
	if err := args.Bind("object", &item); err != nil {
		return nil, err
	}
	return grow(l, item)
}

func listExtend(l *value.List, args Args) (value.Value, error) {
	var more *value.List
	if err := args.Bind("iterable", &more); err != nil {
		return nil, err
	}
	return grow(l, more.Items()...)
}

func listInsert(l *value.List, args Args) (value.Value, error) {
	var at int
	var item value.Value
	if err := args.Bind("index", &at, "object", &item); err != nil {
		return nil, err
	}
	l.Replace(slices.Insert(l.Items(), clamp(at, l.Len(), 0, l.Len()), item))
	return value.None, nil
}

func removeAt(l *value.List, i int) value.Value {
	items := l.Items()
	l.Replace(append(items[:i:i], items[i+1:]...))
	return items[i]
}

func listPop(l *value.List, args Args) (value.Value, error) {
	at := -1
	if err := args.Bind("index?", &at); err != nil {
		return nil, err
	}
	i, ok := position(value.Int(at), l.Len())
	if !ok {
		return nil, errors.New("pop index out of range")
	}
	return removeAt(l, i), nil
}

func listRemove(l *value.List, args Args) (value.Value, error) {
	at, err := listIndex(l, args)
	if err != nil {
		return nil, err
	}
	removeAt(l, int(at.(value.Int)))
	return value.None, nil
}

func listIndex(l *value.List, args Args) (value.Value, error) {
	var item value.Value
	length := l.Len()
	start, stop := 0, length
	if err := args.Bind("value", &item, "start?", &start, "stop?", &stop); err != nil {
		return nil, err
	}
	i := indexOf(l, item, clamp(start, length, 0, length), clamp(stop, length, 0, length))
	if i < 0 {
		return nil, errors.New("the value is not in list")
	}
	return value.Int(i), nil
}

func listCount(l *value.List, args Args) (value.Value, error) {
	var wanted value.Value
	if err := args.Bind("value", &wanted); err != nil {
		return nil, err
	}
	count := 0
	for _, item := range l.Items() {
		if value.Equal(item, wanted) {
			count++
		}
	}
	return value.Int(count), nil
}

func listSort(l *value.List, args Args) (value.Value, error) {
	var reverse bool
	if err := args.Bind("reverse?", &reverse); err != nil {
		return nil, err
	}
	sorted, err := Sorted(l.Items(), l.Items(), reverse)
	l.Replace(sorted)
	return value.None, err
}

func dictMethod(name string) method[*value.Dict] {
	switch name {
	case "keys":
		return nullary(func(d *value.Dict) *value.List { return value.NewList(d.Keys()...) })
	case "values":
		return nullary(dictValues)
	case "items":
		return nullary(Pairs)
	case "get":
		return dictGet
	case "setdefault":
		return dictSetDefault
	case "__setitem__":
		return dictSetItem
	case "pop":
		return dictPop
	case "popitem":
		return dictPopItem
	case "update":
		return func(d *value.Dict, args Args) (value.Value, error) { return value.None, Update(d, args) }
	case "fromkeys":
		return dictFromKeys
	case "copy":
		return nullary((*value.Dict).Copy)
	case "clear":
		return nullary(func(d *value.Dict) value.Value { *d = value.Dict{}; return value.None })
	}
	return nil
}

func dictValues(d *value.Dict) *value.List {
	items := make([]value.Value, 0, d.Len())
	for _, item := range d.All() {
		items = append(items, item)
	}
	return value.NewList(items...)
}

// Pairs is dict.items().
func Pairs(d *value.Dict) *value.List {
	items := make([]value.Value, 0, d.Len())
	for key, item := range d.All() {
		items = append(items, value.NewTuple(key, item))
	}
	return value.NewList(items...)
}

func keyAndDefault(args Args) (key, fallback value.Value, err error) {
	fallback = value.None
	if err := args.Bind("key", &key, "default?", &fallback); err != nil {
		return nil, nil, err
	}
	return key, fallback, CheckKey(key)
}

func dictGet(d *value.Dict, args Args) (value.Value, error) {
	key, fallback, err := keyAndDefault(args)
	if err != nil {
		return nil, err
	}
	if item, ok := d.GetKey(key); ok {
		return item, nil
	}
	return fallback, nil
}

func dictSetDefault(d *value.Dict, args Args) (value.Value, error) {
	item, err := dictGet(d, args)
	if err == nil {
		key, _, _ := keyAndDefault(args)
		d.SetKey(key, item)
	}
	return item, err
}

func dictSetItem(d *value.Dict, args Args) (value.Value, error) {
	key, item, err := keyAndDefault(args)
	if err == nil {
		d.SetKey(key, item)
	}
	return value.None, err
}

func dictPop(d *value.Dict, args Args) (value.Value, error) {
	key, fallback, err := keyAndDefault(args)
	if err != nil {
		return nil, err
	}
	if item, ok := d.DeleteKey(key); ok {
		return item, nil
	}
	if len(args.Pos)+args.Named.Len() < 2 {
		return nil, fmt.Errorf("the dict has no key %s", value.Repr(key))
	}
	return fallback, nil
}

func dictPopItem(d *value.Dict, args Args) (value.Value, error) {
	if err := args.Bind(); err != nil {
		return nil, err
	}
	if d.Len() == 0 {
		return nil, errors.New("popitem(): dictionary is empty")
	}
	key := d.Keys()[d.Len()-1]
	item, _ := d.DeleteKey(key)
	return value.NewTuple(key, item), nil
}

func dictFromKeys(_ *value.Dict, args Args) (value.Value, error) {
	var keys *value.List
	item := value.None
	if err := args.Bind("iterable", &keys, "value?", &item); err != nil {
		return nil, err
	}
	out := value.NewDictSize(keys.Len())
	for _, key := range keys.Items() {
		if err := CheckKey(key); err != nil {
			return nil, err
		}
		out.SetKey(key, item)
	}
	return out, nil
}

// Update is dict.update(): it takes a dict or a list of pairs, and named arguments.
func Update(d *value.Dict, args Args) error {
	if len(args.Pos) > 1 {
		return fmt.Errorf("expected at most 1 argument, got %d", len(args.Pos))
	}
	for _, source := range args.Pos {
		if other, ok := source.(*value.Dict); ok {
			d.Update(other)
		} else if err := updateFromPairs(d, source); err != nil {
			return err
		}
	}
	d.Update(args.Named)
	return nil
}

func updateFromPairs(d *value.Dict, source value.Value) error {
	pairs, err := AsList(source)
	if err != nil {
		return err
	}
	for i, item := range pairs.Items() {
		pair, err := AsList(item)
		if err != nil {
			return err
		}
		if pair.Len() != 2 {
			return fmt.Errorf("dictionary update sequence element #%d has length %d; 2 is required", i, pair.Len())
		}
		if err := CheckKey(pair.At(0)); err != nil {
			return err
		}
		d.SetKey(pair.At(0), pair.At(1))
	}
	return nil
}
