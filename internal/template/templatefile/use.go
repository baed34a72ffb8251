package templatefile

import (
	"context"

	"muster/internal/base/diag"
	"muster/internal/base/textfile"
)

type noLogKey struct{}

// UnderNoLog returns the context for a task's evaluators. If noLog is set, the text of its templates is never recorded.
func UnderNoLog(ctx context.Context, noLog bool) context.Context {
	if !noLog {
		return ctx
	}
	return context.WithValue(ctx, noLogKey{}, true)
}

// read returns a template's text, and tells a loader that keeps a record how it was used.
func (f *File) read(path string) (*diag.Source, error) {
	src, err := f.Loader.Source(path)
	if err != nil {
		return nil, err
	}
	if err := textfile.Check(src); err != nil {
		return nil, err
	}
	if recording, ok := f.Loader.(interface{ UsedAsTemplate(path string, noLog bool) }); ok {
		recording.UsedAsTemplate(path, f.noLog)
	}
	return src, nil
}
