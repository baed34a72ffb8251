package wire

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// inlineLimit is the size up to which an input's Data travels with its request.
const inlineLimit = 256 << 10

func encodeCall(at address, requests []*module.Request, look *Look) (frame, error) {
	e := newEncoder()
	e.flags(at.route != Login)
	e.count(len(requests))
	for _, req := range requests {
		e.request(req)
	}
	e.look(look)
	f, err := e.seal(kindCall, at)
	if err != nil {
		return nil, fmt.Errorf("cannot send the module's arguments: %w", err)
	}
	return f, nil
}

func (e *encoder) request(req *module.Request) {
	e.string(req.Module)
	e.string(req.CalledAs)
	e.string(req.Dir)
	e.string(req.Python)
	e.string(req.SpecialFS)
	e.value(req.Args, 0)
	e.int(int64(req.Verbosity))
	e.flags(req.Check, req.Diff, req.NoLog, req.NoFork, req.Trial, req.HasOriginal, req.Async != nil, req.Log != nil)
	e.flags(req.Ahead)
	e.int(req.Compat.Bits())
	if log := req.Log; log != nil {
		e.string(log.Name)
		e.string(log.Facility)
		e.string(log.Info)
		e.value(log.Masked, 0)
	}
	if req.Async != nil {
		e.int(int64(req.Async.Limit))
		e.string(req.Async.Dir)
	}
	e.count(len(req.Env))
	for _, entry := range req.Env {
		e.string(entry)
	}
	e.count(len(req.Inputs))
	for _, name := range slices.Sorted(maps.Keys(req.Inputs)) {
		input := req.Inputs[name]
		inline := len(input.Data) <= inlineLimit && (input.Data != nil || input.Open == nil && input.Ask == nil) && (input.Summary || !req.Ahead)
		e.string(name)
		e.flags(inline)
		if inline {
			e.string(string(input.Data))
		}
	}
	e.count(len(req.Outputs))
	for name := range req.Outputs {
		e.string(name)
	}
}

// decodeCall leaves inputs that must be pulled with nil Data, and outputs with nil writers.
// It also tells whether the call is for a child agent.
func decodeCall(f frame) (requests []*module.Request, look *asked, child bool, err error) {
	d := decoder{rest: string(f.payload())}
	d.flags(&child)
	requests, look = d.requests(), d.look()
	return requests, look, child, d.finish()
}

func (d *decoder) requests() (requests []*module.Request) {
	for left := d.count(); left > 0 && d.err == nil; left-- {
		requests = append(requests, d.request())
	}
	return requests
}

func (d *decoder) request() *module.Request {
	req := &module.Request{Module: d.string(), CalledAs: d.string(), Dir: d.string(), Python: d.string(), SpecialFS: d.string(), Args: d.dict(), Verbosity: int(d.int())}
	var async, logged bool
	d.flags(&req.Check, &req.Diff, &req.NoLog, &req.NoFork, &req.Trial, &req.HasOriginal, &async, &logged)
	d.flags(&req.Ahead)
	req.Compat.SetBits(d.int())
	if logged {
		req.Log = &module.Log{Name: d.string(), Facility: d.string(), Info: d.string(), Masked: d.dict()}
	}
	if async {
		req.Async = &module.Async{Limit: time.Duration(d.int()), Dir: d.string()}
	}
	for range d.count() {
		req.Env = append(req.Env, d.string())
	}
	if count := d.count(); count > 0 {
		req.Inputs = map[string]module.Input{}
		for range count {
			req.Inputs[d.string()] = d.input()
		}
	}
	if count := d.count(); count > 0 {
		req.Outputs = map[string]io.Writer{}
		for range count {
			req.Outputs[d.string()] = nil
		}
	}
	return req
}

func (d *decoder) input() module.Input {
	var inline bool
	if d.flags(&inline); !inline {
		return module.Input{}
	}
	return module.Input{Data: append([]byte{}, d.string()...)}
}

// reply is the answer to one request.
type reply struct {
	// response is nil when the agent is outdated and has run nothing.
	response *module.Response
	// last says that the agent has finished with the call.
	last bool
	// line stands for the response's Line on the controller.
	line string
}

func encodeReply(at address, r reply) outgoing {
	e := newEncoder()
	e.borrows = true
	outdated := r.response == nil
	declined := !outdated && r.response.Declined != ""
	unlogged := !outdated && r.response.Line != nil
	e.flags(r.last, outdated, declined, !outdated && r.response.OnlyLooked, unlogged)
	if unlogged {
		e.string(encodeLine(r.response.Line))
	}
	if declined {
		e.string(r.response.Declined)
	} else if !outdated {
		e.value(r.response.Result, 0)
	}
	f, err := e.seal(kindReply, at)
	if err != nil {
		r.response = &module.Response{Result: module.FailedResult(fmt.Errorf("the module ran, but its result cannot be returned: %w. Have it write to a file, and get that with `fetch`", err))}
		return encodeReply(at, r)
	}
	return outgoing{f, e.borrowed}
}

func decodeReply(f frame) (r reply, err error) {
	d := decoder{rest: f.text(), marks: value.Unsafe}
	var outdated, declined, onlyLooked, unlogged bool
	if d.flags(&r.last, &outdated, &declined, &onlyLooked, &unlogged); unlogged {
		r.line = d.string()
	}
	if declined {
		if r.response = (&module.Response{Declined: d.string(), OnlyLooked: onlyLooked}); r.response.Declined == "" {
			d.fail("a request is declined for no reason")
		}
	} else if !outdated {
		r.response = &module.Response{Result: d.dict(), OnlyLooked: onlyLooked}
	}
	return r, d.finish()
}

// streamPurpose ties a new stream to an input or an output of a request.
type streamPurpose struct {
	call    uint32
	request int64
	name    string
	// question is for an input that answers such.
	question string
}

func (p streamPurpose) encode(k kind, at address) frame {
	e := newEncoder()
	e.int(int64(p.call))
	e.int(p.request)
	e.string(p.name)
	e.string(p.question)
	return e.out.seal(k, at)
}

func decodePurpose(f frame) (streamPurpose, error) {
	d := decoder{rest: string(f.payload())}
	p := streamPurpose{call: uint32(d.int()), request: d.int(), name: d.string(), question: d.string()}
	return p, d.finish()
}
