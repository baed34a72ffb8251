package hostlog

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// listen keeps the path short enough for a socket.
func listen(t *testing.T) (path string, next func() string) {
	dir, err := os.MkdirTemp("", "log")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	path = filepath.Join(dir, "socket")
	conn, err := net.ListenUnixgram("unixgram", &net.UnixAddr{Name: path})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return path, func() string {
		buffer := make([]byte, 1<<20)
		n, _ := conn.Read(buffer)
		return string(buffer[:n])
	}
}

func TestSyslog(t *testing.T) {
	path, next := listen(t)
	log := &Log{Syslog: path, Journal: path + ".absent"}
	for facility, priority := range map[string]int{"LOG_LOCAL3": 158, "LOG_AUTHPRIV": 86, "LOG_USER": 14, "LOG_": 14, "nonsense": 14} {
		log.Write(Entry{Identifier: "ansible-ping", Message: "Invoked", Facility: facility})
		if got := next(); !regexp.MustCompile(fmt.Sprintf(`^<%d>\w{3} [ \d]\d [\d:]{8} ansible-ping: Invoked$`, priority)).MatchString(got) {
			t.Errorf("%s gives %q", facility, got)
		}
	}
}

func TestJournal(t *testing.T) {
	path, next := listen(t)
	(&Log{Journal: path}).Write(Entry{Identifier: "id", Message: "a\nb", Fields: []Field{{"PATH", "/x"}, {"PRIORITY", "0"}}})
	got := next()
	if !strings.HasPrefix(got, "MESSAGE\n\x06\x00\x00\x00\x00\x00\x00\x00id a\nb\n") ||
		!strings.HasSuffix(got, "PATH\n\x02\x00\x00\x00\x00\x00\x00\x00/x\n") || strings.Count(got, "PRIORITY") != 1 {
		t.Errorf("got %q", got)
	}
}

func TestALoggerThatDoesNotReadHoldsUpNobody(t *testing.T) {
	path, _ := listen(t)
	for _, log := range []*Log{{Syslog: path}, {Syslog: path + ".absent"}} {
		for range 10 * maxWaiting {
			log.Write(Entry{Message: "Invoked"})
		}
		log.Flush()
		log.mu.Lock()
		if len(log.waiting) > maxWaiting {
			t.Errorf("%d entries wait", len(log.waiting))
		}
		log.waiting = nil
		log.mu.Unlock()
	}
}
