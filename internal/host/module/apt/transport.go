package apt

import (
	"bufio"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"muster/internal/host/module"
	"muster/internal/host/module/depot"
)

// relayScript is what apt starts as the method of a protocol. It only joins apt's pipes to the agent.
const relayScript = `#!/bin/sh
dir=${0%/*}
exec 2>/dev/null
mkfifo "$dir/$$.in" "$dir/$$.out" && echo $$ >"$dir/calls" || exit 1
cat "$dir/$$.out" &
exec cat >"$dir/$$.in"
`

type getter func(context.Context, depot.Request) (*depot.Reply, error)

// transport takes the place of apt's own methods. A proxy would not do, since it cannot see into HTTPS.
type transport struct {
	// options make apt use it.
	options []string
	dir     string
	calls   *os.File
	stop    context.CancelFunc
	methods sync.WaitGroup
}

// startTransport serves the web's protocols, and with files also the host's own folders.
func startTransport(ctx context.Context, get getter, files bool) (_ *transport, err error) {
	t := &transport{}
	if t.dir, err = module.TempDirForPrograms("muster-apt-", "/var/cache"); err != nil {
		return nil, err
	}
	script, calls := filepath.Join(t.dir, "method"), filepath.Join(t.dir, "calls")
	if err = errors.Join(os.WriteFile(script, []byte(relayScript), 0o700), unix.Mkfifo(calls, 0o600)); err == nil {
		t.calls, err = os.OpenFile(calls, os.O_RDWR, 0)
	}
	if err != nil {
		os.RemoveAll(t.dir)
		return nil, err
	}
	t.options = []string{"Acquire::Retries=0"} // the controller has tried again
	for _, protocol := range append([]string{"http", "https"}, module.When(files, "file", "mirror+file")...) {
		t.options = append(t.options, "Dir::Bin::Methods::"+protocol+"="+script)
	}
	ctx, t.stop = context.WithCancel(ctx)
	t.methods.Go(func() {
		for lines := bufio.NewScanner(t.calls); lines.Scan(); {
			if _, err := strconv.Atoi(lines.Text()); err == nil {
				name := filepath.Join(t.dir, lines.Text())
				t.methods.Go(func() { serveMethod(ctx, name, get) })
			}
		}
	})
	return t, nil
}

func serveMethod(ctx context.Context, name string, get getter) {
	// Opened for both directions, a pipe never makes the agent wait for a script that has been killed.
	in, inErr := os.OpenFile(name+".in", os.O_RDWR, 0)
	out, outErr := os.OpenFile(name+".out", os.O_RDWR, 0)
	end := func() {
		in.Close()
		out.Close()
	}
	defer end()
	defer context.AfterFunc(ctx, end)()
	if inErr == nil && outErr == nil {
		(&method{get: get, out: out}).serve(ctx, in)
	}
}

func (t *transport) close() {
	t.stop()
	t.calls.Close()
	t.methods.Wait()
	os.RemoveAll(t.dir)
}
