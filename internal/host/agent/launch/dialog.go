package launch

import (
	"bytes"
	"io"
	"strings"
	"sync"
)

// maxTranscript bounds what is kept of a process's own messages.
const maxTranscript = 32 << 10

// dialog collects what a process says outside the protocol, and answers its password prompt.
type dialog struct {
	mu        sync.Mutex
	said      []byte
	copyTo    io.Writer
	interrupt func()

	// isPrompt is nil when no prompt is expected.
	isPrompt func(line string) bool
	password string
	prompts  []string
}

// listen reads r to its end, and answers prompts on reply.
func (d *dialog) listen(r io.Reader, reply io.Writer) {
	buffer := make([]byte, 1024)
	var line string
	for {
		n, err := r.Read(buffer)
		d.note(buffer[:n])
		line += string(buffer[:n])
		line = line[max(strings.LastIndexByte(line, '\n')+1, len(line)-maxLine):]
		if err != nil {
			return
		}
		if d.answerPrompt(line, reply) {
			line = ""
		}
	}
}

func (d *dialog) note(text []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.copyTo != nil {
		_, _ = d.copyTo.Write(text)
	}
	d.said = append(d.said, text...)
	if excess := len(d.said) - maxTranscript; excess > 0 {
		// What is kept starts with a whole line, if one is near.
		d.said = d.said[excess+bytes.IndexByte(d.said[excess:excess+maxLine], '\n')+1:]
	}
}

// answerPrompt gives the password once. Asked again, or with none to give, it ends the wait.
func (d *dialog) answerPrompt(line string, reply io.Writer) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.isPrompt == nil || !d.isPrompt(line) {
		return false
	}
	if d.prompts = append(d.prompts, line); d.password == "" || len(d.prompts) > 1 {
		d.interrupt()
	} else {
		_, _ = io.WriteString(reply, d.password+"\n")
	}
	return true
}

// endPrompts makes sure that no later output draws the password, and returns how often it was asked for.
func (d *dialog) endPrompts() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.isPrompt = nil
	return len(d.prompts)
}

func (d *dialog) redirect(w io.Writer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	_, _ = io.WriteString(w, d.withoutPrompts())
	d.copyTo = w
}

func (d *dialog) transcript() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return strings.TrimSpace(strings.ReplaceAll(d.withoutPrompts(), "\r\n", "\n"))
}

func (d *dialog) withoutPrompts() string {
	text := string(d.said)
	for _, prompt := range d.prompts {
		text = strings.Replace(text, prompt, "", 1)
	}
	if len(d.prompts) > 0 && d.password != "" {
		text = strings.ReplaceAll(text, d.password, "********")
	}
	return text
}
