package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/py/shellwords"
	"muster/internal/run/action"
)

// reconnecting calls try, on a new connection each time, until it succeeds or the limit has passed.
func reconnecting(ctx context.Context, t *action.Task, limit, eachTry, between time.Duration, try func(context.Context) error) error {
	target, err := t.Target()
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(limit); ; {
		t.Pool.Reset(target)
		tryCtx, cancel := context.WithTimeout(ctx, eachTry)
		err := try(tryCtx)
		if cancel(); err == nil || time.Now().After(deadline) {
			return err
		}
		if err := action.Sleep(ctx, between); err != nil {
			return err
		}
	}
}

// loginAllowance is added to connect_timeout, which covers only the first step of a login.
const loginAllowance = 30 * time.Second

type waitArgs struct {
	ConnectTimeout float64 `arg:"connect_timeout" default:"5"`
	Delay          float64 `arg:"delay"`
	Sleep          float64 `arg:"sleep" default:"1"`
	Timeout        float64 `arg:"timeout" default:"600"`
}

// WaitForConnection waits until modules can run on the host.
func WaitForConnection() action.Action {
	return action.Action{Traits: harmless(action.Acts), Run: waitForConnection}
}

func waitForConnection(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a waitArgs
	if err := checkOptions(t, "connect_timeout", "delay", "sleep", "timeout"); err != nil {
		return nil, err
	}
	if err := t.Bind(&a); err != nil || t.Check {
		skipped := value.NewDict().Set("skipped", value.Bool(true))
		if t.Profile.Modules.NewerWording {
			skipped.Set("msg", value.String("`wait_for_connection` did not execute due to check mode"))
		}
		return skipped, err
	}
	start := time.Now()
	if err := action.Sleep(ctx, action.Seconds(a.Delay)); err != nil {
		return nil, err
	}
	eachTry := min(action.Seconds(a.ConnectTimeout)+loginAllowance, action.Seconds(a.Timeout+a.ConnectTimeout))
	err := reconnecting(ctx, t, action.Seconds(a.Timeout), eachTry, action.Seconds(a.Sleep), func(ctx context.Context) error {
		result, err := t.RunModule(ctx, action.Call{Module: "ansible.legacy.ping", Args: value.NewDict()})
		if err == nil && result.Text("ping") != "pong" {
			err = errors.New("ping test failed")
		}
		return err
	})
	elapsed := int(time.Since(start).Seconds())
	if err != nil {
		return nil, module.Failf("timed out waiting for ping module test: %s", err.Error()).Set("elapsed", elapsed)
	}
	return value.NewDict().Set("elapsed", value.Int(elapsed)), nil
}

type rebootArgs struct {
	BootTimeCommand string   `arg:"boot_time_command" default:"cat /proc/sys/kernel/random/boot_id"`
	ConnectTimeout  float64  `arg:"connect_timeout"`
	Msg             string   `arg:"msg" default:"Reboot initiated by Ansible"`
	PostDelay       float64  `arg:"post_reboot_delay"`
	PreDelay        float64  `arg:"pre_reboot_delay"`
	Command         string   `arg:"reboot_command"`
	Timeout         float64  `arg:"reboot_timeout" default:"600"`
	SearchPaths     []string `arg:"search_paths" default:"/sbin,/bin,/usr/sbin,/usr/bin,/usr/local/sbin"`
	TestCommand     string   `arg:"test_command" default:"whoami"`
}

type rebootResult struct {
	Changed  bool `key:"changed"`
	Elapsed  int  `key:"elapsed"`
	Rebooted bool `key:"rebooted"`
}

// Reboot restarts a host, and waits until it is back with another boot ID.
func Reboot() action.Action {
	return action.Action{Run: reboot, Traits: action.Traits{Traits: module.Traits{OneOff: module.Always}}}
}

func reboot(ctx context.Context, t *action.Task) (*value.Dict, error) {
	var a rebootArgs
	if err := t.Bind(&a); err != nil {
		return nil, err
	}
	if target, err := t.Target(); err != nil {
		return nil, err
	} else if target.IsLocal() {
		return nil, module.Failf("Running %s with local connection would reboot the control node.", t.CalledAs).With(rebootResult{})
	}
	if t.Check {
		return value.From(rebootResult{Changed: true, Rebooted: true}).(*value.Dict), nil
	}
	before, err := output(ctx, t, a.BootTimeCommand)
	if err != nil {
		return nil, fmt.Errorf("%s: failed to get host boot time info: %w", t.CalledAs, err)
	}
	start := time.Now()
	// The connection may well die before the command answers.
	_, err = output(ctx, t, a.shutdownScript())
	if _, lost := errors.AsType[*remote.UnreachableError](err); err != nil && !lost {
		return nil, module.Failf("Reboot command failed. Error was: '%w'", err).With(rebootResult{})
	}
	err = a.awaitBoot(ctx, t, before)
	result := rebootResult{Changed: err == nil, Elapsed: int(time.Since(start).Seconds()), Rebooted: true}
	if err != nil {
		return nil, module.Failf("%s", err.Error()).With(result)
	}
	return value.From(result).(*value.Dict), nil
}

// shutdownScript finds the program in the search paths and runs it. BusyBox has reboot but no shutdown.
func (a rebootArgs) shutdownScript() string {
	search := "PATH=" + shellwords.Quote(strings.Join(a.SearchPaths, ":"))
	if a.Command != "" {
		return search + ":$PATH; " + a.Command
	}
	return fmt.Sprintf("%s; if command -v shutdown >/dev/null; then shutdown -r %d %s; else reboot; fi", search, max(0, int(a.PreDelay)/60), shellwords.Quote(a.Msg))
}

func (a rebootArgs) awaitBoot(ctx context.Context, t *action.Task, before string) error {
	if err := action.Sleep(ctx, action.Seconds(a.PostDelay)); err != nil {
		return err
	}
	eachTry := action.Seconds(cmp.Or(a.ConnectTimeout, float64(t.Config.Timeout))) + loginAllowance
	err := reconnecting(ctx, t, action.Seconds(a.Timeout), eachTry, time.Second, func(ctx context.Context) error {
		now, err := output(ctx, t, a.BootTimeCommand)
		if err == nil && (now == "" || now == before) {
			err = errors.New("boot time has not changed")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("Timed out waiting for last boot time check (timeout=%v): %w", a.Timeout, err)
	}
	err = reconnecting(ctx, t, action.Seconds(a.Timeout), action.Seconds(a.Timeout), time.Second, func(ctx context.Context) error {
		_, err := output(ctx, t, a.TestCommand)
		return err
	})
	if err != nil {
		return fmt.Errorf("Timed out waiting for post-reboot test command (timeout=%v): %w", a.Timeout, err)
	}
	return nil
}

func output(ctx context.Context, t *action.Task, command string) (string, error) {
	session, err := t.Session(ctx)
	if err != nil {
		return "", err
	}
	result, err := session.Exec(ctx, command, nil)
	if err == nil && result.RC != 0 {
		err = fmt.Errorf("rc: %d, stdout: %s, stderr: %s", result.RC, result.Stdout, result.Stderr)
	}
	return strings.TrimSpace(result.Stdout), err
}
