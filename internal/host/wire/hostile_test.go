package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"muster/internal/host/module"
)

var firstCall = address{id: 1}

// answerWith makes a call to a host that sends traffic in reply, and hangs up.
func answerWith(t *testing.T, traffic []byte) error {
	calls, callWriter := io.Pipe()
	replies, replyWriter := io.Pipe()
	defer replies.Close()
	go func() {
		_, _ = readFrame(bufio.NewReader(calls))
		go io.Copy(io.Discard, calls) //nolint:errcheck // ends with the pipe
		_, _ = replyWriter.Write(traffic)
		replyWriter.Close()
	}()
	client := NewClient(replies, callWriter)
	defer client.Close()
	_, err := client.CallOne(t.Context(), Login, &module.Request{
		Inputs:  map[string]module.Input{"in": {Data: []byte("x")}},
		Outputs: map[string]io.Writer{"out": io.Discard},
	})
	return err
}

func hostileTraffic() map[string][]byte {
	answer := func(payload string) frame { return newFrame(kindReply, firstCall, "\x01"+payload) }
	open := func(k kind, name string) frame { return streamPurpose{call: 1, name: name}.encode(k, address{id: 7}) }
	sound := encodeReply(firstCall, reply{response: &module.Response{Result: sample()}, last: true}).frame
	return map[string][]byte{
		"text":               []byte("Segmentation fault (core dumped)\n"),
		"oversized frame":    append(newFrame(kindReply, firstCall, "")[:9], 0xff, 0xff, 0xff, 0xff),
		"a call":             newFrame(kindCall, firstCall, ""),
		"no mapping":         answer(string([]byte{tagTrue})),
		"deep nesting":       answer(strings.Repeat(string([]byte{tagList, 2}), 10000)),
		"inflated count":     answer(string([]byte{tagList, 0xfe, 0xff, 0xff, 0xff, 0x0f})),
		"negative length":    answer(string([]byte{tagString, 0, 1})),
		"unfinished batch":   encodeReply(firstCall, reply{response: &module.Response{}}).frame,
		"input not offered":  open(kindPull, "/etc/shadow"),
		"output not offered": open(kindPush, "../elsewhere"),
		"output twice":       slices.Concat(open(kindPush, "out"), open(kindPush, "out")),
		"output cut short":   slices.Concat(open(kindPush, "out"), sound),
		"unearned credit":    slices.Concat(open(kindPush, "out"), newFrame(kindCredit, address{id: 7}, "")),
	}
}

func TestHostileTraffic(t *testing.T) {
	for name, traffic := range hostileTraffic() {
		if err := answerWith(t, traffic); !errors.Is(err, ErrProtocol) || !errors.Is(err, ErrLost) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

// FuzzClient passes when a call neither panics nor hangs, and fails only by losing the connection or being sent back.
func FuzzClient(f *testing.F) {
	for _, traffic := range hostileTraffic() {
		f.Add(traffic)
	}
	f.Add([]byte(encodeReply(firstCall, reply{response: &module.Response{Result: sample()}, last: true}).frame))
	f.Fuzz(func(t *testing.T, traffic []byte) {
		if err := answerWith(t, traffic); err != nil && !errors.Is(err, ErrLost) && !errors.Is(err, ErrOutdated) && !strings.HasPrefix(err.Error(), "receiving out") {
			t.Error(err)
		}
	})
}

// FuzzReply checks that whatever decodes is encoded again without loss.
func FuzzReply(f *testing.F) {
	f.Add(encodeReply(firstCall, reply{response: &module.Response{Result: sample()}}).payload())
	f.Fuzz(func(t *testing.T, payload []byte) {
		first, err := decodeReply(newFrame(kindReply, firstCall, string(payload)))
		if err != nil || len(payload) > chunkSize {
			return
		}
		encoded := encodeReply(firstCall, first).frame
		second, err := decodeReply(encoded)
		if err != nil || !bytes.Equal(encoded, encodeReply(firstCall, second).frame) {
			t.Errorf("changed on the way: %v", err)
		}
	})
}
