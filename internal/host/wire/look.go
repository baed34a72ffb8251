package wire

import (
	"context"
	"sync"
	"time"

	"muster/internal/host/module"
)

// MaxLook is the size up to which the questions of one look may grow.
const MaxLook = 256 << 10

// agentOutdated stands in the place of an answer, all of which are longer.
const agentOutdated = "!"

// Question is a request in the form in which it is asked ahead. Requests with equal questions get equal answers,
// if a question is answered at all.
type Question string

// QuestionOf leaves out every input but a summary. It reports false for a request that cannot be asked ahead.
func QuestionOf(req *module.Request) (Question, bool) {
	if req.Async != nil || req.Trial || len(req.Outputs) > 0 {
		return "", false
	}
	ahead := *req
	ahead.Ahead, ahead.NoFork = true, false
	e := newEncoder()
	e.request(&ahead)
	return Question(e.out.payload()), e.err == nil && len(e.out) <= MaxLook
}

// Look is a list of questions that travels with a call, and that the agent answers in order once that call has ended.
// It stops at the first that would do more than read.
type Look struct {
	Questions []Question
	// Budget is the size of the answers after which the agent stops.
	Budget int
	// AfterEffect has the questions answered even if the call did more than read.
	AfterEffect bool

	// These are set when the look is sent.
	client *Client
	at     address

	mu sync.Mutex
	// answers are decoded each time, since whoever gets a result may change it.
	answers []frame
	size    int
	ended   bool
	// outdated is set before ended.
	outdated bool
	// news is closed at the next answer, and is nil while nobody waits for that.
	news chan struct{}
}

type lookKey struct{}

// WithLook has a look travel with the one call that is made under ctx.
func WithLook(ctx context.Context, look *Look) context.Context {
	return context.WithValue(ctx, lookKey{}, look)
}

func lookOf(ctx context.Context) *Look {
	look, _ := ctx.Value(lookKey{}).(*Look)
	return look
}

// Await returns the answer to a question, or nil if there is to be none.
// It waits no longer than patience for the answers to earlier questions.
func (l *Look) Await(ctx context.Context, question int, patience time.Duration) *Answer {
	var impatient <-chan time.Time
	for {
		answer, answered, news := l.answer(question)
		if news == nil {
			return answer
		}
		if answered == question {
			impatient = nil
		} else if impatient == nil {
			impatient = time.After(patience)
		}
		select {
		case <-news:
		case <-impatient:
			return nil
		case <-ctx.Done():
			return nil
		case <-l.client.ctx.Done():
			return nil
		}
	}
}

// Peek is Await without the wait.
func (l *Look) Peek(question int) *Answer {
	answer, _, _ := l.answer(question)
	return answer
}

// answer returns what to wait for if the answer may yet come.
func (l *Look) answer(question int) (_ *Answer, answered int, news <-chan struct{}) {
	l.mu.Lock()
	answers := l.answers
	if question >= len(answers) && !l.ended && l.client != nil {
		if l.news == nil {
			l.news = make(chan struct{})
		}
		news = l.news
	}
	l.mu.Unlock()
	if question >= len(answers) {
		return nil, len(answers), news
	}
	r, err := decodeReply(answers[question])
	if err != nil || r.response == nil {
		l.client.fail(violation("an answer that was had ahead cannot be read"))
		return nil, len(answers), nil
	}
	return &Answer{Response: r.response, look: l, line: r.line}, len(answers), nil
}

// Answer is what a question was answered with.
type Answer struct {
	*module.Response
	look *Look
	line string
}

// Use has the host log the call. That waits for other traffic, since a packet of its own would cost half a round trip's work.
func (a *Answer) Use() {
	if a.line != "" {
		a.look.client.postSoon(newFrame(kindUsed, a.look.at, a.line))
	}
}

// Outdated reports whether the look has ended because a call would get ErrOutdated.
func (l *Look) Outdated() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.outdated
}

// Cancel stops the agent's work on the look. The call that carries it goes on.
func (l *Look) Cancel() {
	if l.end() {
		go l.client.post(newFrame(kindStopLook, l.at, ""))
	}
}

// end reports whether the look was still being answered.
func (l *Look) end() bool {
	l.mu.Lock()
	open := !l.ended && l.client != nil
	l.ended = true
	l.announce()
	l.mu.Unlock()
	if open {
		l.client.looks.Delete(l.at)
	}
	return open
}

// receive takes an answer, or the empty frame that follows the last.
func (l *Look) receive(f frame) error {
	if len(f.payload()) == 0 {
		l.end()
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if string(f.payload()) == agentOutdated {
		l.outdated = true
		return nil
	}
	if len(l.answers) >= len(l.Questions) || l.size > l.Budget {
		return violation("an answer that was not asked for")
	}
	l.answers, l.size = append(l.answers, f), l.size+len(f)
	l.announce()
	return nil
}

func (l *Look) announce() {
	if l.news != nil {
		close(l.news)
		l.news = nil
	}
}
