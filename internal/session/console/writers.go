package console

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"
)

// checkedOutput is standard output. It remembers the first write that failed, since most writers carry on:
// a run must not stop with its hosts half changed.
type checkedOutput struct {
	io.Writer

	mu       sync.Mutex
	failure  error
	reported bool
}

func (o *checkedOutput) Write(data []byte) (int, error) {
	n, err := o.Writer.Write(data)
	// A reader that has left, such as `head`, has all that it wants.
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return n, err
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.failure == nil {
		o.failure = fmt.Errorf("cannot write to standard output: %w", err)
	}
	return n, o.failure
}

// LostOutput returns why standard output could not be written, the first time that it is called after that happened.
func (c *Console) LostOutput() error {
	o := c.output
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.reported || o.failure == nil {
		return nil
	}
	o.reported = true
	return o.failure
}

// StdoutFile returns the file behind standard output, if there is one.
func (c *Console) StdoutFile() (*os.File, bool) {
	file, ok := c.output.Writer.(*os.File)
	return file, ok
}

// sharedWriter lets several goroutines write.
type sharedWriter struct {
	mu     sync.Mutex
	writer io.Writer
}

func (w *sharedWriter) Write(data []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.writer.Write(data)
}
