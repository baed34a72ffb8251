package wire

import (
	"context"
	"time"

	"muster/internal/host/module"
	"muster/internal/host/module/hostlog"
)

// asked is a Look as the agent has it.
type asked struct {
	requests    []*module.Request
	budget      int
	afterEffect bool
}

func (e *encoder) look(look *Look) {
	if e.flags(look != nil, look != nil && look.AfterEffect); look == nil {
		return
	}
	e.int(int64(look.Budget))
	e.count(len(look.Questions))
	for _, question := range look.Questions {
		e.out = append(e.out, question...)
	}
}

func (d *decoder) look() *asked {
	var present, afterEffect bool
	if d.flags(&present, &afterEffect); !present {
		return nil
	}
	return &asked{afterEffect: afterEffect, budget: int(d.int()), requests: d.requests()}
}

// lookAhead answers the questions that came with a call, and says when it has finished.
func (s *Server) lookAhead(ctx context.Context, at address, call *served, went outcome) {
	defer s.post(newFrame(kindAhead, at, ""))
	if went == cutShort || went == acted && !call.look.afterEffect {
		return
	}
	budget, links := call.look.budget, new(module.Links)
	for i, req := range call.look.requests {
		if budget < 0 || ctx.Err() != nil {
			return
		}
		if s.handler.Outdated(Next{Module: req.Module, First: i == 0 && went == acted, Child: call.child}) {
			s.postSoon(newFrame(kindAhead, at, agentOutdated))
			return
		}
		withhold(req)
		req.Links = links
		response := s.handler.Handle(ctx, req)
		if ctx.Err() != nil {
			return
		}
		out := encodeReply(at, reply{response: response})
		if len(out.borrowed) > 0 {
			// Such an answer takes longer to send than to ask for.
			response = &module.Response{Declined: "has a large answer", OnlyLooked: true}
			out = encodeReply(at, reply{response: response})
		}
		s.postSoon(out.seal(kindAhead, at))
		if budget -= len(out.frame); response.Declined != "" && !response.OnlyLooked {
			return
		}
	}
}

func (s *Server) stopLook(at address) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if call := s.calls[at]; call != nil {
		call.stopLook()
	}
}

// withhold tells the inputs that have not come from those that are empty.
func withhold(req *module.Request) {
	for name, input := range req.Inputs {
		if input.Data == nil {
			req.Inputs[name] = module.Input{Open: module.Withheld}
		}
	}
}

// encodeLine returns a log entry as text that the controller hands back unread.
func encodeLine(line *hostlog.Entry) string {
	e := newEncoder()
	_, offset := line.Time.Zone()
	e.string(line.Identifier)
	e.string(line.Message)
	e.string(line.Facility)
	e.int(int64(offset))
	e.count(len(line.Fields))
	for _, field := range line.Fields {
		e.string(field.Name)
		e.string(field.Text)
	}
	return string(e.out.payload())
}

// logUsed writes the line of an answer that has been used.
func logUsed(f frame) error {
	d := decoder{rest: string(f.payload())}
	line := hostlog.Entry{Identifier: d.string(), Message: d.string(), Facility: d.string(), Time: time.Now().In(time.FixedZone("", int(d.int())))}
	for left := d.count(); left > 0 && d.err == nil; left-- {
		line.Fields = append(line.Fields, hostlog.Field{Name: d.string(), Text: d.string()})
	}
	err := d.finish()
	if err == nil {
		hostlog.System().Write(line)
	}
	return err
}
