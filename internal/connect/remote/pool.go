package remote

import (
	"context"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"muster/internal/base/process"
	"muster/internal/connect/remote/agents"
	"muster/internal/connect/remote/ahead"
	"muster/internal/connect/transport"
	"muster/internal/host/agent"
	"muster/internal/host/agent/launch"
)

const (
	// filesPerConnection are three pipes, the process, and a file that is being sent.
	filesPerConnection = 5
	// reservedFiles are left to the rest of the program and to logins in progress.
	reservedFiles = 512
	// failureMemory is how long a failure that Warm met stands in for a new attempt.
	failureMemory = 10 * time.Second
)

// actsAsAgent says that this program, if started again, would act as the agent. A package's test binary would not.
var actsAsAgent atomic.Bool

// Helper acts as the agent or as ssh's password program when the command line, the program's name included,
// asks for one. A program that uses a Pool must call it first, and exit with the status if ok.
func Helper(args []string) (status int, ok bool) {
	actsAsAgent.Store(true)
	switch {
	case agent.Invoked(args):
		return agent.Main(args), true
	case transport.AskpassInvoked(args):
		return transport.Askpass(args), true
	}
	return 0, false
}

// Options adjust a Pool. The zero value works.
type Options struct {
	// LocalDir is the working folder on local connections, where Ansible uses the playbook's.
	LocalDir string
	// Process is where ssh and its like start, and holds the environment of local connections.
	Process process.Environment
	// MaxConnections defaults to what the limit on open files allows. Beyond it, idle connections make room.
	MaxConnections int
	// Agents default to those in this binary.
	Agents launch.Agents
	// Trace, when set, hears of each command that reaches a host or another user, and of each module called. No password is among its words.
	Trace func(line string)
	// Terminal, when set, gets the questions that ssh has about host keys and passphrases.
	Terminal transport.Terminal
}

// Pool keeps one connection for each distinct setting, until it is closed. Any goroutine may use it.
type Pool struct {
	options  Options
	self     string
	pacer    *transport.Pacer
	prompter *transport.Prompter
	ctx      context.Context
	cancel   context.CancelCauseFunc
	// open counts connections until they have ended, whether or not they are still in byKey.
	open    sync.WaitGroup
	effects ahead.Effects
	// exiting is set by CloseToExit.
	exiting atomic.Bool

	mu    sync.Mutex
	byKey map[transport.Settings]*connection
	count int
	// vacancy is closed when a connection becomes idle or ends, and is nil while nobody waits for that.
	vacancy chan struct{}
	reset   map[transport.Settings]bool
}

// NewPool returns an empty pool.
func NewPool(options Options) *Pool {
	self, err := os.Executable()
	if err != nil {
		self = os.Args[0]
	}
	if options.Agents == nil {
		options.Agents = agents.New(self)
	}
	if options.MaxConnections == 0 {
		options.MaxConnections = connectionLimit()
	}
	p := &Pool{
		options: options, self: self, pacer: transport.NewPacer(), prompter: transport.NewPrompter(options.Terminal, options.Process),
		byKey: map[transport.Settings]*connection{}, reset: map[transport.Settings]bool{},
	}
	p.ctx, p.cancel = context.WithCancelCause(context.Background())
	return p
}

// connectionLimit relies on Go having raised the soft limit to the hard one.
func connectionLimit() int {
	limit := syscall.Rlimit{Cur: 1024}
	_ = syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit)
	return max(8, (int(min(limit.Cur, 1<<24))-reservedFiles)/filesPerConnection)
}

// Capacity returns how many connections may be busy at once.
func (p *Pool) Capacity() int { return p.options.MaxConnections }

// Session connects, and becomes the target's user, unless that has been done.
// It succeeds on a host that cannot run the agent: see NoAgentError.
func (p *Pool) Session(ctx context.Context, target Target) (*Session, error) {
	l, err := p.lease(ctx, target, false)
	if err != nil {
		return nil, err
	}
	l.release()
	return &Session{pool: p, target: target}, nil
}

// LazySession leaves connecting to the first call, which may then share a round trip with becoming the target's user.
func (p *Pool) LazySession(target Target) *Session { return &Session{pool: p, target: target} }

// Warm starts to connect in the background, if there is room. It leaves becoming another user to the first task.
func (p *Pool) Warm(ctx context.Context, target Target) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if ctx.Err() == nil && p.ctx.Err() == nil && p.byKey[target.Settings] == nil && p.count < p.options.MaxConnections {
		p.connect(target.Settings)
	}
}

// Reset makes the next call log in anew. Calls in progress finish on the old connection.
func (p *Pool) Reset(target Target) {
	if target.IsLocal() {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.reset[target.Settings] = true
	if c := p.byKey[target.Settings]; c != nil {
		p.retire(c)
	}
}

// Close stops every call, and returns when the agents have cleaned up, or have said that they stay to finish their work.
func (p *Pool) Close() {
	p.mu.Lock()
	p.cancel(errClosed)
	p.mu.Unlock()
	p.open.Wait()
	p.prompter.Close()
}

// CloseToExit is Close for a process that is about to exit. If there are many connections, the idle ones are left to end
// when the exit closes their pipes. Ending them one by one would have it wait for the processor behind each ssh.
func (p *Pool) CloseToExit() {
	const many = 32
	p.mu.Lock()
	p.exiting.Store(p.count > many)
	p.mu.Unlock()
	p.Close()
}

// acquire returns a connection that has been dialled, and keeps it open until release.
func (p *Pool) acquire(ctx context.Context, settings transport.Settings) (*connection, error) {
	c, vacancy, err := p.take(settings)
	for c == nil && err == nil {
		if err = await(ctx, vacancy); err == nil {
			c, vacancy, err = p.take(settings)
		}
	}
	if err != nil {
		return nil, err
	}
	if err = await(ctx, c.dialled); err != nil {
		p.release(c, false)
		return nil, err
	}
	if c.err != nil && !isNoAgent(c.err) {
		p.release(c, true)
		return nil, c.err
	}
	return c, nil
}

// take returns a connection or, when the pool is full, what to wait for.
func (p *Pool) take(settings transport.Settings) (*connection, <-chan struct{}, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.ctx.Err() != nil {
		return nil, nil, errClosed
	}
	c := p.byKey[settings]
	if c != nil && c.spent() {
		p.retire(c)
		c = nil
	}
	if c == nil && p.count >= p.options.MaxConnections && settings.Connection != transport.Local {
		p.retireOneIdle()
		if p.vacancy == nil {
			p.vacancy = make(chan struct{})
		}
		return nil, p.vacancy, nil
	}
	if c == nil {
		c = p.connect(settings)
	}
	c.users++
	return c, nil, nil
}

func (p *Pool) release(c *connection, retire bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if c.users--; retire || p.byKey[c.settings] != c {
		p.retire(c)
	} else if c.users == 0 {
		p.announceVacancy()
	}
}

// The caller holds mu in the methods below.

func (p *Pool) connect(settings transport.Settings) *connection {
	c := newConnection(p, settings)
	p.byKey[settings] = c
	p.count++
	newLogin := p.reset[settings]
	p.open.Go(func() {
		c.run(newLogin)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.count--
		p.announceVacancy()
	})
	return c
}

// retire gives a connection no new users, and closes it when it has none.
func (p *Pool) retire(c *connection) {
	if p.byKey[c.settings] == c {
		delete(p.byKey, c.settings)
	}
	if c.users == 0 {
		c.close()
	}
}

func (p *Pool) retireOneIdle() {
	for _, c := range p.byKey {
		holdsFiles := c.settings.Connection != transport.Local && (!isClosed(c.dialled) || c.err == nil)
		if c.users == 0 && holdsFiles {
			p.retire(c)
			return
		}
	}
}

func (p *Pool) announceVacancy() {
	if p.vacancy != nil {
		close(p.vacancy)
		p.vacancy = nil
	}
}

func await(ctx context.Context, done <-chan struct{}) error {
	if isClosed(done) {
		return nil
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
