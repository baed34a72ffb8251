// Package hostlog writes to the journal or syslog of the machine it runs on, and never holds up or fails its caller.
package hostlog

import (
	"encoding/binary"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"muster/internal/base/smallfile"
)

const (
	// maxText keeps a message, and each field, well within a datagram.
	maxText = 48 << 10
	// maxWaiting bounds the entries that wait for a slow logger. Later ones are dropped.
	maxWaiting = 1024
	// patience is how long a logger has to take one entry, and to take the last ones.
	patience = 500 * time.Millisecond

	priorityInfo = 6
)

// Entry is one line of the log.
type Entry struct {
	Identifier, Message string
	// Facility is a name such as LOG_LOCAL0. Any that is not one counts as LOG_USER.
	Facility string
	// Fields are kept only by the journal.
	Fields []Field
	// Time is in the zone that syslog is to show.
	Time time.Time
}

// Field is a part of an entry that can be searched for.
type Field struct{ Name, Text string }

// Log is a machine's logger.
type Log struct {
	// Syslog is the path of a socket. Journal, when set, is that of the journal's own, which is tried first.
	Syslog, Journal string

	mu      sync.Mutex
	waiting []Entry
	// drained is closed when nothing waits any more, and is nil from then on.
	drained chan struct{}
}

// System returns this machine's logger.
func System() *Log { return system() }

var system = sync.OnceValue(func() *Log {
	log := &Log{Syslog: "/dev/log"}
	// Ansible speaks the journal's own protocol only where Python can.
	if hasBindings() {
		log.Journal = "/run/systemd/journal/socket"
	}
	return log
})

// hasBindings is quicker than a glob, which would list all of Python's library.
func hasBindings() bool {
	for _, lib := range []string{"/usr/lib/", "/usr/lib64/"} {
		for _, name := range smallfile.Names(lib) {
			if strings.HasPrefix(name, "python3") && (exists(lib+name+"/dist-packages/systemd/journal.py") || exists(lib+name+"/site-packages/systemd/journal.py")) {
				return true
			}
		}
	}
	return false
}

func exists(path string) bool { return path != "" && syscall.Access(path, 0) == nil }

// Listens reports whether there is a logger, so that a caller can spare itself the wording.
func (l *Log) Listens() bool { return exists(l.Syslog) || exists(l.Journal) }

// Write leaves the entry waiting if the logger does not take it at once.
func (l *Log) Write(e Entry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.drained == nil && l.offer(e) {
		return
	}
	if len(l.waiting) < maxWaiting {
		l.waiting = append(l.waiting, e)
	}
	if l.drained == nil {
		l.drained = make(chan struct{})
		go l.drain()
	}
}

// offer sends an entry in the first way that drain would try, without waiting.
func (l *Log) offer(e Entry) bool {
	path, encode := l.Syslog, e.forSyslog
	if l.Journal != "" {
		path, encode = l.Journal, e.forJournal
	}
	// No process may start while the socket is open.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	socket, err := syscall.Socket(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0)
	if err != nil {
		return false
	}
	defer syscall.Close(socket)
	return syscall.Sendto(socket, encode(), syscall.MSG_DONTWAIT, &syscall.SockaddrUnix{Name: path}) == nil
}

// Behind reports whether entries are waiting.
func (l *Log) Behind() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.drained != nil
}

// Flush gives the logger a moment to take what is waiting.
func (l *Log) Flush() {
	l.mu.Lock()
	drained := l.drained
	l.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-time.After(patience):
		}
	}
}

func (l *Log) drain() {
	for e, ok := l.next(); ok; e, ok = l.next() {
		if l.Journal != "" && send("unixgram", l.Journal, e.forJournal()) {
			continue
		}
		// Some loggers listen on a stream, where a NUL ends each message.
		if line := e.forSyslog(); !send("unixgram", l.Syslog, line) {
			send("unix", l.Syslog, append(line, 0))
		}
	}
}

func (l *Log) next() (e Entry, ok bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.waiting) == 0 {
		close(l.drained)
		l.drained, l.waiting = nil, nil
		return e, false
	}
	e, l.waiting = l.waiting[0], l.waiting[1:]
	return e, true
}

// send connects each time, since a task may have restarted the logger.
func send(network, path string, message []byte) bool {
	conn, err := net.DialUnix(network, nil, &net.UnixAddr{Name: path})
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.SetWriteDeadline(time.Now().Add(patience))
	_, err = conn.Write(message)
	return err == nil
}

func (e Entry) facility() int {
	const user = 1
	// As in libc, nobody but the kernel logs as the kernel.
	names := []string{
		user: "USER", "MAIL", "DAEMON", "AUTH", "SYSLOG", "LPR", "NEWS", "UUCP", "CRON", "AUTHPRIV", "FTP",
		16: "LOCAL0", "LOCAL1", "LOCAL2", "LOCAL3", "LOCAL4", "LOCAL5", "LOCAL6", "LOCAL7",
	}
	return max(user, slices.IndexFunc(names, func(name string) bool { return "LOG_"+name == e.Facility }))
}

func shortened(text string) string {
	if text = strings.ReplaceAll(text, "\x00", `\x00`); len(text) > maxText {
		return strings.ToValidUTF8(text[:maxText], "") + "..."
	}
	return text
}

func (e Entry) forSyslog() []byte {
	return fmt.Appendf(nil, "<%d>%s %s: %s", e.facility()<<3|priorityInfo, e.Time.Format(time.Stamp), e.Identifier, shortened(e.Message))
}

// forJournal starts the message with the identifier, as Ansible does there.
func (e Entry) forJournal() (datagram []byte) {
	own := []Field{
		{"MESSAGE", e.Identifier + " " + e.Message}, {"SYSLOG_IDENTIFIER", e.Identifier},
		{"SYSLOG_FACILITY", fmt.Sprint(e.facility())}, {"PRIORITY", fmt.Sprint(priorityInfo)},
	}
	for i, f := range slices.Concat(own, e.Fields) {
		if i >= len(own) && slices.ContainsFunc(own, func(taken Field) bool { return taken.Name == f.Name }) {
			continue
		}
		text := shortened(f.Text)
		datagram = binary.LittleEndian.AppendUint64(append(datagram, f.Name+"\n"...), uint64(len(text)))
		datagram = append(datagram, text+"\n"...)
	}
	return datagram
}
