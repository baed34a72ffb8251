package event

import "strings"

// longestHold bounds what a stream holds back for want of a space, or of the end of a key.
const longestHold = 16 << 10

type hostTask struct {
	task int
	host string
}

// stream passes output on, holding back an ending that the next piece could complete into a secret.
func (b *Bus) stream(out Output) {
	if out.Task.NoLog {
		return
	}
	key := hostTask{out.Task.ID, out.Host}
	var others []Output
	for _, held := range b.held[key] {
		if held.Stream == out.Stream {
			out.Data = held.Data + out.Data
		} else {
			others = append(others, held)
		}
	}
	safe, rest := out, out
	cut := b.known.safePrefix(out.Data)
	safe.Data, rest.Data = out.Data[:cut], out.Data[cut:]
	if rest.Data != "" {
		others = append(others, rest)
	}
	b.held[key] = others
	if safe.Data != "" {
		b.send(safe)
	}
}

// release sends what stream held back for a command that has now ended.
func (b *Bus) release(r Result) {
	key := hostTask{r.Task.ID, r.Host}
	for _, held := range b.held[key] {
		b.send(held)
	}
	delete(b.held, key)
}

// safePrefix returns how much of text can be masked without knowing what follows it.
func (k *knowledge) safePrefix(text string) int {
	k.mu.Lock()
	defer k.mu.Unlock()
	cut := k.secrets.unfinished(text)
	spans := k.secrets.find(nil, text, search{})
	for before := -1; cut != before; {
		before = cut
		// A key is known by its first line, and a URL or a word by what is around it.
		if begin := strings.LastIndex(text[:cut], "-----BEGIN "); begin >= 0 && cut-begin < longestHold && !strings.Contains(text[begin:cut], "-----END ") {
			cut = begin
		}
		if space := strings.LastIndexAny(text[:cut], " \t\r\n") + 1; cut-space < longestHold {
			cut = space
		}
		for _, span := range spans {
			if span.Start < cut && span.End > cut {
				cut = span.Start
			}
		}
	}
	return cut
}
