package event

import "muster/internal/base/value"

// About what an event, and each value in its data, takes in memory besides its text.
const (
	eventBytes = 256
	valueBytes = 48
)

// sizeOf estimates the memory that holding an event keeps in use.
func sizeOf(e Event) int {
	// By a method, so that a struct which embeds an event counts as that event.
	if loaded, ok := e.(interface{ dataSize() int }); ok {
		return eventBytes + loaded.dataSize()
	}
	return eventBytes
}

func (r Result) dataSize() int  { return valueSize(r.Data) }
func (f Facts) dataSize() int   { return valueSize(f.Facts) }
func (r Record) dataSize() int  { return valueSize(r.Value) }
func (w Warning) dataSize() int { return len(w.Msg) + len(w.Help) }
func (m Message) dataSize() int { return len(m.Text) }

func valueSize(v value.Value) int {
	size := valueBytes
	switch v := v.(type) {
	case value.Str:
		size += len(v.S)
	case *value.List:
		stored, bytes := v.Stored()
		size += bytes
		for _, item := range stored {
			size += valueSize(item)
		}
	case *value.Dict:
		for key, item := range v.All() {
			size += valueSize(key) + valueSize(item)
		}
	}
	return size
}
