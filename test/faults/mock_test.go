// Package faults_test checks what muster promises when links, hosts, disks and the controller itself fail.
package faults_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/agent/launch"
	"muster/internal/host/module"
	"muster/internal/host/module/files"
	"muster/internal/host/wire"
)

// mockVariable makes the test binary, which muster starts in the place of ssh, act as a broken host.
// It names the file that holds the result which the host gives to every request.
const mockVariable = "MOCK_HOST_RESULT"

func TestMain(m *testing.M) {
	if path := os.Getenv(mockVariable); path != "" {
		if err := actAsHost(os.Args[len(os.Args)-2], path); err != nil {
			fmt.Fprintln(os.Stderr, "mock host:", err)
		}
		return
	}
	m.Run()
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// brokenFrames are what the hosts of these names send in answer to the first call.
func brokenFrames() map[string]string {
	const reply = "\x03\x00\x00\x00\x00\x00\x00\x00\x01"
	noise := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	return map[string]string{
		"oversized": reply + "\xff\xff\xff\xff",
		"truncated": reply + "\x0f\xff\xff\xff" + "less than was promised",
		"malformed": reply + "\x00\x10\x00\x00" + string(noise),
		"chatty":    "\x1b[2JKernel panic\n",
	}
}

func actAsHost(name, resultPath string) error {
	in := bufio.NewReader(os.Stdin)
	if err := acceptAgent(in); err != nil {
		return err
	}
	if frames, broken := brokenFrames()[name]; broken {
		_, _ = in.ReadByte()
		_, err := io.WriteString(os.Stdout, frames)
		return err
	}
	text, err := os.ReadFile(resultPath)
	if err != nil {
		return err
	}
	result, err := value.ParseJSON(string(text))
	if err != nil {
		return err
	}
	return wire.NewServer(os.Stdout, oneAnswer{result.(*value.Dict).Dict(name)}).Serve(in)
}

// acceptAgent plays the shell's part in the upload, which tells the mock the checksum to claim.
func acceptAgent(in *bufio.Reader) error {
	var script string
	for !strings.HasSuffix(script, "exit 1\n}\n") {
		line, err := in.ReadString('\n')
		if err != nil {
			return err
		}
		script += line
	}
	token := regexp.MustCompile(`_token=(\w+)`).FindStringSubmatch(script)[1]
	fmt.Printf("%s:need gzip Linux %s\n", token, runtime.GOARCH)
	var sum uint32
	if _, err := fmt.Fscanln(in, &sum, new(string)); err != nil {
		return err
	}
	for {
		var size int
		if _, err := fmt.Fscanln(in, &size); err != nil {
			return err
		} else if size == 0 {
			return launch.Announce(os.Stdout, token, sum)
		}
		if _, err := in.Discard(size); err != nil {
			return err
		}
		fmt.Println(token + ":more")
	}
}

type oneAnswer struct{ result *value.Dict }

func (oneAnswer) Outdated(wire.Next) bool { return false }

func (a oneAnswer) Handle(_ context.Context, req *module.Request) *module.Response {
	if out := req.Outputs[files.FetchOutput]; out != nil {
		_, _ = io.WriteString(out, "from the host")
	}
	return &module.Response{Result: a.result}
}
