package agent

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/base/platform"
	"muster/internal/base/slack"
	"muster/internal/host/agent/launch"
)

// Invoked reports whether a command line, the program's name included, asks for the agent.
func Invoked(args []string) bool { return len(args) > 1 && args[1] == launch.Flag }

// Main acts as the agent, and returns the exit status.
func Main(args []string) int {
	if err := run(args); err != nil {
		fmt.Fprintln(os.Stderr, "muster agent:", err)
		return 1
	}
	return 0
}

func run(args []string) error {
	switch path := args[0]; {
	case !Invoked(args):
	case len(args) == 4 && args[2] == "check":
		return check(path, args[3])
	case len(args) == 7 && args[2] == "serve":
		if unread, err := strconv.ParseInt(args[6], 10, 64); err == nil {
			return serve(path, args[3], args[4], args[5], unread)
		}
	case len(args) == 3 && args[2] == "job":
		return runJob()
	}
	return errors.New("this program is started by muster, not by hand")
}

func check(path, want string) error {
	image, err := launch.OpenFile(path, "").For(platform.Current())
	if err == nil && fmt.Sprint(image.Sum) != want {
		return fmt.Errorf("%s arrived damaged", path)
	}
	return err
}

// serve skips the first unread bytes of its input, which are a script that its shell turned out not to need.
func serve(path, token, build, mode string, unread int64) error {
	// An agent mostly waits, and one processor spares each call the waking of other threads.
	runtime.GOMAXPROCS(1)
	slack.Widen()
	in, out, err := takeStandardStreams()
	if err != nil {
		return err
	}
	options := Options{Path: path, Agents: launch.OpenFile(path, build), Mode: launch.Cached}
	if mode == launch.Cached {
		options.Agents = launch.OpenCached(path, build)
	}
	options.Folder, _ = os.Getwd() // a folder that has gone cannot be watched
	if os.Getenv("SSH_CONNECTION") != "" {
		options.LoginShell = os.Getenv("SHELL")
	}
	var self launch.Image
	if mode != launch.Child {
		if self, err = options.Agents.For(platform.Current()); err != nil {
			return err
		}
	}
	if mode == launch.Transient {
		options.Mode = mode
		defer os.RemoveAll(filepath.Dir(path))
		// An image may be committed while the agent runs.
		if reachableWithoutPath() {
			os.RemoveAll(filepath.Dir(path))
		}
	}
	stopReadingOnSignal(in)
	if err := launch.Announce(out, token, self.Sum); err != nil {
		return err
	}
	if _, err := io.CopyN(io.Discard, in, unread); err != nil {
		return nil // the controller has gone
	}
	return Serve(in, out, options)
}

func reachableWithoutPath() bool {
	_, err := os.Stat(launch.RunningFile)
	return err == nil
}

// takeStandardStreams moves the protocol off descriptors 0 and 1, so that nothing a module starts
// or prints can disturb it.
func takeStandardStreams() (in, out *os.File, err error) {
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		// A bare chroot has no /dev.
		if null, err = os.Open("/"); err != nil {
			return nil, nil, err
		}
	}
	defer null.Close()
	var streams [2]*os.File
	for fd := range streams {
		moved, err := unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 3)
		if err != nil {
			return nil, nil, err
		}
		if err := errors.Join(unix.SetNonblock(moved, true), unix.Dup2(int(null.Fd()), fd)); err != nil {
			return nil, nil, err
		}
		streams[fd] = os.NewFile(uintptr(moved), "controller")
	}
	return streams[0], streams[1], nil
}

// stopReadingOnSignal makes a signal end the agent as tidily as a closed pipe does.
func stopReadingOnSignal(in *os.File) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGPIPE)
	go func() {
		// A broken pipe is heard only so that it cannot kill the agent before it has cleaned up.
		for <-signals == syscall.SIGPIPE {
		}
		_ = in.SetReadDeadline(time.Unix(1, 0))
	}()
}
