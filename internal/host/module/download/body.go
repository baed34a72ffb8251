package download

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// Open is Do for a caller that wants only the content. A status that is no success is an error.
func (r Request) Open(ctx context.Context, h *module.Host) (io.ReadCloser, error) {
	reply, err := r.Do(ctx, h)
	if err != nil {
		return nil, err
	}
	if !reply.OK() {
		reply.Close()
		return nil, errors.New(reply.Msg())
	}
	return reply, nil
}

// SaveTo writes the content to file, and closes that.
func (r Request) SaveTo(ctx context.Context, h *module.Host, file *os.File) error {
	body, err := r.Open(ctx, h)
	if err == nil {
		defer body.Close()
		_, err = fileops.Copy(ctx, file, body)
	}
	return cmp.Or(err, file.Close())
}
