package wire

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math"
	"math/big"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/test/testenv"
)

type handlerFunc func(context.Context, *module.Request) *module.Response

func (f handlerFunc) Handle(ctx context.Context, req *module.Request) *module.Response {
	return f(ctx, req)
}
func (handlerFunc) Outdated(Next) bool { return false }

func echo(_ context.Context, req *module.Request) *module.Response {
	if req.Module == "decline" {
		return &module.Response{Declined: "not mine"}
	}
	return &module.Response{Result: req.Args}
}

type countingWriter struct {
	io.WriteCloser
	writes *atomic.Int32
}

func (w countingWriter) Write(data []byte) (int, error) {
	w.writes.Add(1)
	return w.WriteCloser.Write(data)
}

// connect also counts the writes of both ends.
func connect(t *testing.T, handle handlerFunc) (*Client, *atomic.Int32) {
	calls, callWriter := io.Pipe()
	replies, replyWriter := io.Pipe()
	writes := new(atomic.Int32)
	go func() {
		replyWriter.CloseWithError(NewServer(countingWriter{replyWriter, writes}, handle).Serve(calls))
	}()
	client := NewClient(replies, countingWriter{callWriter, writes})
	t.Cleanup(client.Close)
	return client, writes
}

func sample() *value.Dict {
	return value.NewDict().
		Set("text", value.Written("{{ x }}\xff", diag.Pos{}).Marked(value.Secret)).
		Set("numbers", value.NewTuple(value.Int(math.MinInt64), value.Float(-0.5), value.Integer(new(big.Int).Lsh(big.NewInt(-3), 90)))).
		Set("when", value.Time{T: time.Date(2020, 2, 3, 4, 5, 6, 7000, time.FixedZone("", 3600)), Zoned: true}).
		SetKey(value.Int(1), value.NewList(value.None, value.Bool(true), value.NewDict()))
}

func TestValuesSurviveAndLoseTrust(t *testing.T) {
	client, _ := connect(t, echo)
	response, err := client.CallOne(t.Context(), Login, &module.Request{Args: sample()})
	if err != nil || value.Repr(response.Result) != value.Repr(sample()) {
		t.Fatalf("got %v, %v", response, err)
	}
	text, _ := response.Result.Get("text")
	if got, key := text.(value.Str).Marks, response.Result.Keys()[0].(value.Str).Marks; got != value.Unsafe|value.Secret || key != value.Unsafe {
		t.Errorf("marks %b, and %b on the key", got, key)
	}
}

func TestLargeReplyIsCopiedOnce(t *testing.T) {
	const size = 8 << 20
	result := value.NewDict().Set("stdout", value.String(strings.Repeat("0123456", size/7))).Set("rc", value.Int(1)).
		Set("stderr", value.String(strings.Repeat("x", chunkSize+1)))
	client, _ := connect(t, func(context.Context, *module.Request) *module.Response { return &module.Response{Result: result} })
	taken := testenv.Allocated(func() {
		for response, err := range client.Call(t.Context(), Login, []*module.Request{{}, {}}) {
			if err != nil || !value.Equal(response.Result, result) {
				t.Errorf("the result changed on the way: %v", err)
			}
		}
	})
	if taken > 2*size*5/4 {
		t.Errorf("two replies of %d bytes took %d", size, taken)
	}
}

func TestValuesPastTheLimitFailOnlyTheirCall(t *testing.T) {
	endless := value.NewDict()
	endless.Set("self", endless)
	client, _ := connect(t, func(context.Context, *module.Request) *module.Response { return &module.Response{Result: endless} })
	if _, err := client.CallOne(t.Context(), Login, &module.Request{Args: endless}); err == nil || errors.Is(err, ErrLost) {
		t.Errorf("endless arguments: %v", err)
	}
	response, err := client.CallOne(t.Context(), Login, &module.Request{})
	if err != nil || !strings.Contains(response.Result.Text("msg"), "levels deep") {
		t.Errorf("endless result: %v, %v", response, err)
	}
}

func TestBatchIsOneWriteEachWayAndStopsWhenDeclined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, writes := connect(t, echo)
		small := map[string]module.Input{"content": {Data: []byte("inline")}}
		var declined []string
		for response, err := range client.Call(t.Context(), Login, []*module.Request{{Inputs: small}, {}, {Module: "decline"}, {}}) {
			if err != nil {
				t.Fatal(err)
			}
			declined = append(declined, response.Declined)
		}
		if got := strings.Join(declined, ","); got != ",,not mine" || writes.Load() != 2 {
			t.Errorf("got %q in %d writes", got, writes.Load())
		}
	})
}

type endlessInput struct{ read atomic.Int64 }

func (e *endlessInput) Read(into []byte) (int, error) {
	e.read.Add(int64(len(into)))
	return len(into), nil
}

func TestStalledStreamIsBoundedAndHoldsUpNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := connect(t, func(ctx context.Context, req *module.Request) *module.Response {
			if req.Module == "stall" {
				_, _ = module.NewHost(req).Open(ctx, "big")
				<-ctx.Done()
			}
			return echo(ctx, req)
		})
		var source endlessInput
		inputs := map[string]module.Input{"big": {Open: func(context.Context) (io.ReadCloser, error) { return io.NopCloser(&source), nil }}}
		ctx, cancel := context.WithCancel(t.Context())
		stalled := make(chan error)
		go func() {
			_, err := client.CallOne(ctx, Login, &module.Request{Module: "stall", Inputs: inputs})
			stalled <- err
		}()
		if _, err := client.CallOne(t.Context(), Login, &module.Request{Inputs: inputs}); err != nil {
			t.Error(err)
		}
		synctest.Wait()
		if got := source.read.Load(); got != (window+1)*chunkSize {
			t.Errorf("%d bytes were read ahead", got)
		}
		cancel()
		if err := <-stalled; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("disk full") }

func TestStreams(t *testing.T) {
	client, _ := connect(t, func(ctx context.Context, req *module.Request) *module.Response {
		input, _ := module.NewHost(req).Open(ctx, "in")
		defer input.Close()
		_, _ = io.Copy(req.Outputs["out"], input)
		return echo(ctx, req)
	})
	for _, size := range []int{1, inlineLimit + 1, 3 * window * chunkSize} {
		content := bytes.Repeat([]byte("1234567"), size/7+1)
		var back bytes.Buffer
		req := &module.Request{Inputs: map[string]module.Input{"in": {Data: content}}, Outputs: map[string]io.Writer{"out": &back}}
		if _, err := client.CallOne(t.Context(), Login, req); err != nil || !bytes.Equal(back.Bytes(), content) {
			t.Errorf("%d bytes came back as %d: %v", len(content), back.Len(), err)
		}
		req.Outputs["out"] = fullDisk{}
		if _, err := client.CallOne(t.Context(), Login, req); err == nil || !strings.Contains(err.Error(), "disk full") {
			t.Errorf("%d bytes to a full disk: %v", size, err)
		}
	}
}

func TestFrozenHostCannotOutlastACancel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		silence, silent := io.Pipe()
		defer silent.Close()
		_, unread := io.Pipe()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		if _, err := NewClient(silence, unread).CallOne(ctx, Login, &module.Request{}); err == nil {
			t.Error("the call succeeded")
		}
	})
}
