package module

import (
	"context"
	"reflect"

	"muster/internal/base/value"
)

// DefineRaw makes a module that takes no options and writes its whole result itself, check mode included.
// release frees what it keeps between calls.
func DefineRaw(name string, serve func(context.Context, *Host, *Request) (*value.Dict, error), release func()) *Module {
	return &Module{Name: name, args: reflect.TypeFor[struct{}](), raw: serve, release: release}
}

// KeepsState reports whether Close has anything to do.
func (m *Module) KeepsState() bool { return m.release != nil }

// Close frees what the module keeps between calls.
func (m *Module) Close() error {
	if m.release != nil {
		m.release()
	}
	return nil
}
