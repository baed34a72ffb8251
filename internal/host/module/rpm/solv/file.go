package solv

import "strings"

// The flags of the header. No release of libsolv writes a block of lists.
const sharesPrefixes, hasUserData, hasListBlock = 4, 16, 32

// inPages is the storage of long values, such as descriptions, which lie after the records.
const inPages = 3

// file is a pool of strings, tables that describe the records, and then one record that holds all others.
type file struct {
	decoder
	pool      []byte
	ends      []int // of each string in pool
	relations []relation
	keys      []key
	schemas   [][]int // the keys of each kind of record
}

// relation is a name with a range. Its numbers follow those of the strings.
type relation struct{ name, version, operator int }

type key struct {
	name, kind        string
	constant, storage int
}

func (f *file) string(id int) string {
	if id < 1 || id >= len(f.ends) {
		return ""
	}
	return string(f.pool[f.ends[id-1]:f.ends[id]])
}

// repeat never loops more often than there are bytes left, whatever count a damaged file gives.
func (f *file) repeat(count int, read func()) {
	if count > len(f.rest) {
		f.fail()
	}
	for i := 0; i < count && !f.failed; i++ {
		read()
	}
}

func (f *file) readTables() {
	if magic, version := string(f.take(4)), f.uint32(); magic != "SOLV" || version != 8 && version != 9 {
		f.fail()
	}
	texts, relations, folders, _, keys, schemas, flags := f.uint32(), f.uint32(), f.uint32(), f.uint32(), f.uint32(), f.uint32(), f.uint32()
	if flags&hasUserData != 0 {
		f.take(f.uint32())
	}
	f.readPool(texts, flags&sharesPrefixes != 0)
	f.repeat(relations, func() { f.relations = append(f.relations, relation{f.number(), f.number(), f.byte()}) })
	f.repeat(folders-2, func() { f.number() })
	f.keys, f.schemas = make([]key, 1), make([][]int, 1)
	f.repeat(keys-1, func() {
		name, kind := f.string(f.number()), strings.TrimPrefix(f.string(f.number()), "repokey:type:")
		f.keys = append(f.keys, key{name, kind, f.number(), f.number()})
	})
	f.number() // the size of all schemas
	f.repeat(schemas-1, func() {
		var schema []int
		f.list(func(id int) {
			if id >= len(f.keys) {
				f.fail()
			} else if id != 0 {
				schema = append(schema, id)
			}
		})
		f.schemas = append(f.schemas, schema)
	})
	if flags&hasListBlock != 0 {
		f.fail()
	}
	f.number() // the size of the largest record
	f.number() // and of all
}

func (f *file) readPool(count int, sharesPrefixes bool) {
	f.uint32() // its size
	if sharesPrefixes {
		f.uint32() // and that as it is stored
	}
	f.ends = make([]int, 1)
	previous := 0
	f.repeat(count-1, func() {
		start := len(f.pool)
		if sharesPrefixes {
			f.pool = append(f.pool, f.pool[previous:min(previous+f.byte(), start)]...)
		}
		f.pool = append(f.pool, f.text()...)
		f.ends, previous = append(f.ends, len(f.pool)), start
	})
}

// record reads one record. field gets each key, and reports whether it has read the value.
func (f *file) record(schema, depth int, field func(key) bool) {
	const maxDepth = 5
	if schema >= len(f.schemas) || depth > maxDepth {
		f.fail()
		return
	}
	for _, id := range f.schemas[schema] {
		if k := f.keys[id]; k.storage == inPages {
			f.number() // where it lies
			f.number() // and its size
		} else if field == nil || !field(k) {
			f.skip(k, depth)
		}
	}
}

// records calls read with the schema of each record in an array. Those of a fixarray have one schema.
func (f *file) records(k key, read func(schema int)) {
	schema := -1
	f.repeat(f.number(), func() {
		if schema < 0 || k.kind != "fixarray" {
			schema = f.number()
		}
		read(schema)
	})
}

var digestSizes = map[string]int{"md5": 16, "sha1": 20, "sha224": 28, "sha256": 32, "sha384": 48, "sha512": 64}

func (f *file) skip(k key, depth int) {
	switch k.kind {
	case "void", "constant", "constantid", "deleted":
	case "id", "num", "dir":
		f.number()
	case "str":
		f.text()
	case "binary":
		f.take(f.number())
	case "idarray", "relidarray":
		f.ids(k, func(int) {})
	case "dirstrarray":
		f.list(func(int) { f.text() })
	case "dirnumnumarray":
		for more := true; more; {
			f.number()
			f.number()
			_, more = f.element()
		}
	case "fixarray", "flexarray":
		f.records(k, func(schema int) { f.record(schema, depth+1, nil) })
	default:
		if f.take(digestSizes[k.kind]); digestSizes[k.kind] == 0 {
			f.fail()
		}
	}
}

// word reads a value that is text, in any of the ways to store that.
func (f *file) word(k key) (text string, ok bool) {
	switch k.kind {
	case "id":
		return f.string(f.number()), true
	case "constantid":
		return f.string(k.constant), true
	case "str":
		return string(f.text()), true
	}
	return "", false
}

// ids reads a list of strings and relations.
func (f *file) ids(k key, visit func(int)) {
	last := 0
	f.list(func(n int) {
		switch {
		case k.kind != "relidarray":
			visit(n)
		case n == 0: // a marker, after which the distances start again
			last = 0
		default:
			last += n - 1
			visit(last)
		}
	})
}
