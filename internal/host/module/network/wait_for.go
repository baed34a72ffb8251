package network

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pyregex"
)

type waitArgs struct {
	Host           string             `arg:"host" default:"127.0.0.1"`
	Port           int                `arg:"port"`
	Path           module.Path        `arg:"path"`
	State          string             `arg:"state" default:"started" oneof:"absent,drained,present,started,stopped"`
	Search         module.Opt[string] `arg:"search_regex"`
	Timeout        int                `arg:"timeout" default:"300"`
	ConnectTimeout int                `arg:"connect_timeout" default:"5"`
	Delay          int                `arg:"delay" default:"0"`
	Sleep          int                `arg:"sleep" default:"1"`
	ActiveStates   []string           `arg:"active_connection_states" default:"ESTABLISHED,FIN_WAIT1,FIN_WAIT2,SYN_RECV,SYN_SENT,TIME_WAIT"`
	ExcludeHosts   []string           `arg:"exclude_hosts"`
	Msg            string             `arg:"msg"`
}

type waitResult struct {
	State   string      `key:"state"`
	Port    *int        `key:"port"`
	Search  *string     `key:"search_regex"`
	Groups  *value.List `key:"match_groups"`
	Named   *value.Dict `key:"match_groupdict"`
	Path    *string     `key:"path"`
	Elapsed int         `key:"elapsed"`
}

// WaitFor is ansible.builtin.wait_for.
func WaitFor() *module.Module {
	return fileops.Define("ansible.builtin.wait_for", planWait).OnlyReads().Stoppable().WithoutCheckMode()
}

type waiter struct {
	waitArgs
	machine *module.Host
	path    string
	re      *pyregex.Regexp
	end     time.Time
	result  waitResult
}

// probe looks once, and reports whether the wait is over.
type probe func(context.Context) (bool, error)

func planWait(ctx context.Context, o *fileops.Ops, a waitArgs) (plan module.Plan, err error) {
	w := &waiter{waitArgs: a, machine: o.Host, path: o.Locate(a.Path), result: waitResult{State: a.State, Groups: value.NewList(), Named: value.NewDict()}}
	if a.Search.Set {
		if w.re, err = pyregex.Compile(a.Search.Value, pyregex.Multiline); err != nil {
			return plan, fmt.Errorf("Invalid regular expression: %w", err)
		}
		w.result.Search = &a.Search.Value
	}
	if err := a.check(); err != nil {
		return plan, module.Failf("%w", err).Set("elapsed", 0)
	}
	if a.Port != 0 {
		w.result.Port = &a.Port
	} else if a.Path != "" {
		w.result.Path = new(string(a.Path))
	}
	look, awaited, err := w.choose(ctx)
	if err != nil {
		return plan, err
	}
	start := time.Now()
	w.end = start.Add(seconds(a.Timeout))
	err = w.wait(ctx, look, awaited)
	if w.result.Elapsed = int(time.Since(start).Seconds()); err != nil {
		return plan, module.Failf("%s", cmp.Or(a.Msg, err.Error())).Set("elapsed", w.result.Elapsed)
	}
	return module.Report(w.result), nil
}

func seconds(n int) time.Duration { return time.Duration(n) * time.Second }

func (a waitArgs) check() error {
	switch {
	case a.Port != 0 && a.Path != "":
		return errors.New("port and path parameter can not both be passed to wait_for")
	case a.Path != "" && (a.State == "stopped" || a.State == "drained"):
		return fmt.Errorf("state=%s should only be used for checking a port in the wait_for module", a.State)
	case a.ExcludeHosts != nil && a.State != "drained":
		return errors.New("exclude_hosts should only be with state=drained")
	}
	for _, state := range a.ActiveStates {
		if stateCode(state) == "" {
			return fmt.Errorf("unknown active_connection_state (%s) defined", state)
		}
	}
	return nil
}

// choose returns the probe and what it waits for. With no probe, the task only lets time pass.
func (w *waiter) choose(ctx context.Context) (look probe, awaited string, err error) {
	address := fmt.Sprintf("%s:%d", w.Host, w.Port)
	gone := w.State == "absent" || w.State == "stopped"
	switch {
	case w.State == "drained":
		look, err = w.drained(ctx)
		return look, address + " to drain", err
	case w.Port != 0 && gone:
		return w.portClosed, address + " to stop.", nil
	case w.Port != 0 && w.re != nil:
		return w.portOpen, "search string " + w.Search.Value + " in " + address, nil
	case w.Port != 0:
		return w.portOpen, address, nil
	case w.path == "":
		return nil, "", nil
	case gone:
		return func(context.Context) (bool, error) { return !fileops.Exists(w.path), nil }, string(w.Path) + " to be absent.", nil
	case w.re != nil:
		return w.filePresent, "search string " + w.Search.Value + " in " + string(w.Path), nil
	}
	return w.filePresent, "file " + string(w.Path), nil
}

func (w *waiter) wait(ctx context.Context, look probe, awaited string) error {
	if err := sleep(ctx, seconds(w.Delay)); err != nil {
		return err
	}
	if look == nil {
		return sleep(ctx, seconds(w.Timeout))
	}
	for time.Now().Before(w.end) {
		if done, err := look(ctx); done || err != nil {
			return cmp.Or(err, ctx.Err())
		}
		if err := sleep(ctx, max(seconds(w.Sleep), 10*time.Millisecond)); err != nil {
			return err
		}
	}
	return errors.New("Timeout when waiting for " + awaited)
}

func sleep(ctx context.Context, duration time.Duration) error {
	select {
	case <-time.After(duration):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *waiter) filePresent(context.Context) (bool, error) {
	if _, err := fileops.Stat(w.path); errors.Is(err, os.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, fmt.Errorf("Failed to stat %s, %s", w.Path, fileops.Strerror(err))
	}
	if w.re == nil {
		return true, nil
	}
	content, _ := os.ReadFile(w.path) // it may be readable next time
	match, err := w.re.Search(string(content))
	if match == nil {
		return false, err
	}
	group := func(number int) value.Value {
		if text, ok := match.Group(number); ok {
			return value.String(text)
		}
		return value.None
	}
	for number := 1; number <= w.re.NumGroups(); number++ {
		w.result.Groups.Append(group(number))
		if name := w.re.GroupName(number); name != "" {
			w.result.Named.Set(name, group(number))
		}
	}
	return true, nil
}

func (w *waiter) dial(ctx context.Context) (net.Conn, error) {
	return w.machine.Dialer(seconds(w.ConnectTimeout)).DialContext(ctx, "tcp", net.JoinHostPort(w.Host, strconv.Itoa(w.Port)))
}

func (w *waiter) portClosed(ctx context.Context) (bool, error) {
	conn, err := w.dial(ctx)
	if err == nil {
		conn.Close()
	}
	return err != nil, nil
}

// maxGreeting limits how much of what a server says is searched.
const maxGreeting = 1 << 20

func (w *waiter) portOpen(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithDeadline(ctx, w.end)
	defer cancel()
	conn, err := w.dial(ctx)
	if err != nil {
		return false, nil
	}
	defer conn.Close()
	if w.re == nil {
		return true, nil
	}
	context.AfterFunc(ctx, func() { conn.Close() })
	var heard []byte
	for chunk := make([]byte, 4096); len(heard) < maxGreeting; {
		n, closed := conn.Read(chunk)
		heard = append(heard, chunk[:n]...)
		if match, err := w.re.Search(string(heard)); match != nil || err != nil || closed != nil {
			return match != nil, err
		}
	}
	return false, nil
}
