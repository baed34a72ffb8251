package bridge

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/forkserver"
)

// exitLimit is how long a worker's exit hooks may take once the run is over.
const exitLimit = 10 * time.Second

// worker is a Python process with ansible-core loaded, which serves one call at a time; link.py is its other end.
//
// Each message is a line of JSON. After a request, the worker sends any number of questions, each of which
// is answered, and then a result or an error. Before any of these it may list secrets, which needs no answer.
type worker struct {
	child    *forkserver.Child
	messages *bufio.Reader
	printed  forkserver.Tail
	drained  chan struct{}
	say      atomic.Pointer[func(line string)]
	onSecret func(text string)
	ended    bool
	// knownRoots and knownRun tell which setting it was last sent.
	knownRoots int
	knownRun   *value.Dict
}

func newWorker(child *forkserver.Child, say, onSecret func(string)) *worker {
	w := &worker{child: child, messages: bufio.NewReader(child.Stdout), drained: make(chan struct{}), onSecret: onSecret, knownRoots: -1}
	w.sayTo(say)
	go func() {
		defer close(w.drained)
		for lines := bufio.NewReader(io.TeeReader(child.Stderr, &w.printed)); ; {
			line, err := lines.ReadString('\n')
			if line != "" {
				(*w.say.Load())(strings.TrimSuffix(line, "\n"))
			}
			if err != nil {
				return
			}
		}
	}()
	return w
}

// sayTo directs what the worker prints.
func (w *worker) sayTo(say func(line string)) { w.say.Store(&say) }

// converse sends a request and returns the worker's last message. Ending ctx kills the worker.
func (w *worker) converse(ctx context.Context, request *value.Dict, answer func(question *value.Dict) *value.Dict) (*value.Dict, error) {
	w.printed.Reset()
	spare := context.AfterFunc(ctx, func() {
		w.child.Signal(syscall.SIGKILL)
		w.child.Stdout.Close()
	})
	message, err := w.exchange(request)
	for err == nil && message.Has("ask") {
		message, err = w.exchange(answer(message))
	}
	if spared := spare(); err == nil && spared {
		return message, nil
	}
	status := w.end()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if printed := w.printed.String(); printed != "" {
		status += ": " + printed
	}
	return nil, fmt.Errorf("its Python process %s", status)
}

func (w *worker) exchange(message *value.Dict) (*value.Dict, error) {
	text, err := value.JSON(message, value.JSONOptions{ASCII: true})
	if err != nil {
		return nil, err
	}
	if _, err := io.WriteString(w.child.Stdin, text+"\n"); err != nil {
		return nil, err
	}
	for {
		line, err := w.messages.ReadString('\n')
		if err != nil {
			return nil, err
		}
		reply, err := value.ParseJSON(line)
		fields, _ := reply.(*value.Dict)
		if !fields.Has("secrets") {
			return fields, err
		}
		for _, secret := range texts(new(codec).decode(fields.List("secrets"))) {
			w.onSecret(secret)
		}
	}
}

// end hangs up, waits for the process, and says how it ended.
func (w *worker) end() string {
	w.ended = true
	w.child.Stdin.Close()
	defer w.child.Close()
	defer time.AfterFunc(exitLimit, func() { w.child.Signal(syscall.SIGKILL) }).Stop()
	status, err := w.child.Wait()
	// What it started may hold the pipe open.
	_ = w.child.Stderr.SetReadDeadline(time.Now().Add(100 * time.Millisecond))
	<-w.drained
	switch {
	case err != nil:
		return "was lost"
	case status < 0:
		return fmt.Sprintf("was ended by signal %d (%s)", -status, syscall.Signal(-status))
	}
	return fmt.Sprintf("exited with status %d", status)
}
