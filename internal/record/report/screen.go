package report

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"muster/internal/base/nss"
)

// flushDelay is how long output may wait to share a write with later lines.
const flushDelay = 30 * time.Millisecond

// buffer is standard output that is written in few system calls, yet never late. Its users hold mu.
type buffer struct {
	mu        sync.Mutex
	out       *bufio.Writer
	scheduled *time.Timer
}

// flushSoon arranges for flush to run, with the lock held.
func (b *buffer) flushSoon(flush func()) {
	if b.scheduled != nil {
		return
	}
	var timer *time.Timer
	timer = time.AfterFunc(flushDelay, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		if b.scheduled == timer {
			flush()
		}
	})
	b.scheduled = timer
}

func (b *buffer) flush() {
	if b.scheduled != nil {
		b.scheduled.Stop()
		b.scheduled = nil
	}
	// A reader that has gone away must not stop the run.
	_ = b.out.Flush()
}

// screen writes lines to the console and the log, below which a terminal shows lines of progress.
type screen struct {
	buffer
	Options
	// drawn counts the progress lines that are showing.
	drawn int
}

func (s *screen) width() int { return max(79, s.Terminal-1) }

// line writes text, which may hold anything, to standard output.
func (s *screen) line(t tone, text string) {
	text = Inert(text)
	s.painted(s.Colors.paint(t, strings.TrimSuffix(text, "\n")))
	s.log(t, text)
}

// painted writes text that is already inert.
func (s *screen) painted(text string) {
	s.erase()
	_, _ = s.out.WriteString(text)
	_ = s.out.WriteByte('\n')
}

// errorLine writes to standard error, after all that went to standard output before it.
func (s *screen) errorLine(t tone, text string) {
	text = Inert(text)
	s.erase()
	s.flush()
	fmt.Fprintln(s.Stderr, s.Colors.paint(t, strings.TrimSuffix(text, "\n")))
	s.log(t, text)
}

func (s *screen) failureLine(t tone, text string) {
	if s.FailuresToStderr {
		s.errorLine(t, text)
	} else {
		s.line(t, text)
	}
}

func (s *screen) banner(title string) {
	title = Inert(strings.TrimSpace(title))
	s.line(plain, "\n"+title+" "+strings.Repeat("*", max(3, s.width()-columns(title))))
}

func (s *screen) log(t tone, text string) {
	if s.Log == nil || t == toneDebug && s.Profile.LogOmitsProgress {
		return
	}
	level := "INFO"
	switch {
	case s.Profile.LogOmitsLevels:
		level = ""
	case t == toneCause:
		level = "ERROR"
	case t == toneWarn:
		level = "WARNING"
	}
	fmt.Fprintf(s.Log, "%s p=%d u=%s n=ansible %s| %s\n", time.Now().Format("2006-01-02 15:04:05,000"),
		os.Getpid(), UserName(), level, strings.TrimLeft(text, "\n"))
}

// UserName names whoever runs muster.
func UserName() string { return userName() }

var userName = sync.OnceValue(func() string {
	return cmp.Or(nss.UserByID(os.Getuid()).Text(nss.Name), strconv.Itoa(os.Getuid()))
})

func (s *screen) draw(progress []string) {
	s.erase()
	for _, line := range progress {
		_, _ = s.out.WriteString(clip(InertLine(line), s.Terminal-1) + "\n")
	}
	s.drawn = len(progress)
}

func (s *screen) erase() {
	if s.drawn > 0 {
		fmt.Fprintf(s.out, "\x1b[%dA\r\x1b[J", s.drawn)
		s.drawn = 0
	}
}
