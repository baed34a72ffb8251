package event

import (
	"encoding/base64"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/credential"
	"muster/internal/base/value"
)

const (
	// minValue is the length from which a value could be a secret by its looks; shorter ones are names, ports and IDs.
	minValue = 6
	// minWord is the same for a single word, and for the lines of a longer secret, which turn up apart in stdout_lines.
	minWord = 12
	// maxSecret bounds what is searched for. A larger file is only masked where it is known by its origin.
	maxSecret = 256 << 10
)

// Lesson is a text to keep out of events, and what is known about it.
type Lesson struct {
	Text string
	// Password says that it is one, however it looks.
	Password, Showable bool
	// Used says that a template has read it.
	Used bool
}

// AddSecret masks a password in every later event.
func (b *Bus) AddSecret(text string) { b.learn(Lesson{Text: text, Password: true}) }

// Lessons returns those that the bus has had, but for the first few, in their order.
func (b *Bus) Lessons(after int) []Lesson {
	b.known.mu.Lock()
	defer b.known.mu.Unlock()
	return b.known.lessons[after:]
}

// Relearn takes the Lessons of an earlier run.
func (b *Bus) Relearn(lessons []Lesson) {
	for _, l := range lessons {
		b.learn(l)
	}
}

// ReplaceSecrets puts a placeholder for each secret that is known so far.
func (b *Bus) ReplaceSecrets(text, placeholder string) string {
	b.known.mu.Lock()
	defer b.known.mu.Unlock()
	return credential.ReplaceSpans(text, b.known.secrets.find(nil, text, search{inWords: true}), placeholder)
}

// AddSecrets takes the content of a vault. Later events are searched for those of its values that could be secrets,
// by their looks or by their names; the others are masked only where they are known by their marks.
func (b *Bus) AddSecrets(v value.Value) {
	walk(nil, v, func(name, leaf value.Value) {
		switch leaf := leaf.(type) {
		case value.Str:
			b.learn(Lesson{Text: leaf.S, Password: namesCredential(name)})
		case value.Int, value.BigInt:
			b.learn(Lesson{Text: value.Text(leaf), Password: namesCredential(name)})
		}
	})
}

// AddMarked is AddSecrets for the parts of v that are marked secret and for the credentials in its URLs,
// since a host or an error returns them unmarked.
func (b *Bus) AddMarked(v value.Value) {
	walk(nil, v, func(name, leaf value.Value) {
		s, _ := leaf.(value.Str)
		for _, span := range s.SecretSpans() {
			showable, whole := !span.Marks.Has(value.Withheld), span.End-span.Start == len(s.S)
			b.learn(Lesson{Text: s.S[span.Start:span.End], Password: showable || whole && namesCredential(name), Showable: showable, Used: !showable})
		}
		for _, span := range credential.FindInURLs(s.S) {
			text := s.S[span.Start:span.End]
			if _, password, found := strings.Cut(text, ":"); found && strings.HasPrefix(s.S[span.End:], "@") {
				b.learn(Lesson{Text: text, Showable: true})
				text = password
			}
			b.learn(Lesson{Text: text, Showable: true})
			if plain, err := url.PathUnescape(text); err == nil {
				b.learn(Lesson{Text: plain, Showable: true})
			}
		}
	})
}

// AddTitle is AddMarked for the rendered name of a task or a play, which reaches events as plain text.
func (b *Bus) AddTitle(title value.Str) {
	b.AddMarked(title)
	k := b.known
	k.mu.Lock()
	defer k.mu.Unlock()
	k.titles[title.S] = title
}

// walk visits what is no list or dict in v, with the key that it, or its list, is under.
func walk(name, v value.Value, visit func(name, leaf value.Value)) {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			walk(name, item, visit)
		}
	case *value.Dict:
		for key, item := range v.All() {
			// A key that an expression made is data, unlike one that the user wrote.
			if s, _ := key.(value.Str); s.Marks.Has(value.Secret) && !s.Marks.Has(value.Trusted) {
				visit(nil, key)
			}
			walk(key, item, visit)
		}
	default:
		visit(name, v)
	}
}

func namesCredential(key value.Value) bool {
	name, _ := value.AsString(key)
	return credential.Name(name)
}

func (b *Bus) learn(l Lesson) {
	if l.Text = strings.TrimSpace(l.Text); l.Text == "" || len(l.Text) > maxSecret || strings.HasPrefix(l.Text, "{{ ") && strings.HasSuffix(l.Text, " }}") {
		return
	}
	k := b.known
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.learned[l] {
		return
	}
	k.learned[l], k.lessons = true, append(k.lessons, l)
	k.take(l)
	if one, ok := plain(l.Text); ok && l.Used {
		k.used.add(one)
	}
	if !strings.Contains(l.Text, "\n") {
		k.takeAssigned(l)
	} else if !strings.ContainsRune(l.Text, 0) {
		for line := range strings.Lines(l.Text) {
			part := Lesson{Text: strings.TrimSpace(line), Showable: l.Showable}
			if k.takeAssigned(part); len(part.Text) >= minWord && !strings.HasPrefix(part.Text, "-----") {
				k.take(part)
			}
		}
	}
}

// takeAssigned learns the credentials inside a secret text, which a program that reads it may quote alone.
func (k *knowledge) takeAssigned(l Lesson) {
	for _, span := range assigned(l.Text) {
		k.take(Lesson{Text: strings.Trim(l.Text[span.Start:span.End], `"'`), Password: true, Showable: l.Showable})
	}
}

// take has a text searched for, in the forms that it takes in output, unless that would only garble.
func (k *knowledge) take(l Lesson) {
	one := secret{text: l.Text, showable: l.Showable}
	only := func(letters string) bool { return strings.Trim(l.Text, letters) == "" }
	address, notAddress := netip.ParseAddr(l.Text)
	var forms []string
	switch word := isWord(l.Text); {
	case credential.Keyword(l.Text) || address.IsUnspecified() || address.IsLoopback():
		return
	case word && len(l.Text) < minWord:
		// With "password" for a password, muster's own messages would spell it out by their gaps.
		if !l.Password || slices.Contains([]string{"pass", "password", "secret", "token"}, strings.ToLower(l.Text)) {
			return
		}
		one.bounded, one.wordy = true, true
		forms = []string{strings.ToLower(l.Text), strings.ToUpper(l.Text)}
	case !l.Password && len(l.Text) < minValue:
		return
	case only("0123456789") || notAddress == nil:
		one.bounded = true
	case !l.Password && only("0123456789."): // a version
		return
	default:
		one.wordy = word || only("abcdefghijklmnopqrstuvwxyz-_./ ")
		if forms = escaped(l.Text); len(l.Text) >= minWord {
			forms = append(forms, strings.ToLower(l.Text), strings.ToUpper(l.Text))
		}
	}
	if len(l.Text) >= minValue {
		for _, form := range inBase64(l.Text) {
			k.add(secret{text: form, showable: l.Showable})
		}
	}
	for _, one.text = range append(forms, l.Text) {
		k.add(one)
	}
}

// isWord reports whether text is letters in lower case, in upper case, or with a capital.
func isWord(text string) bool {
	return text != "" && !slices.ContainsFunc([]byte(text), func(c byte) bool { return !isLetter(c) }) &&
		(text[1:] == strings.ToLower(text[1:]) || text == strings.ToUpper(text))
}

// escaped returns text as Go, JSON, Python, a shell and a URL quote it.
func escaped(text string) []string {
	inner := func(quoted string) string { return quoted[1 : len(quoted)-1] }
	forms := []string{inner(strconv.Quote(text)), inner(value.Repr(value.String(text))), strings.ReplaceAll(text, "'", `'"'"'`), strings.ReplaceAll(text, "'", `'\''`)}
	if json, err := value.JSON(value.String(text), value.JSONOptions{ASCII: true}); err == nil {
		forms = append(forms, inner(json))
	}
	return append(forms, url.QueryEscape(text), url.PathEscape(text))
}

// inBase64 returns the characters that text alone decides in a longer base64 text, for each place where it may start.
func inBase64(text string) (forms []string) {
	for lead := range 3 {
		encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, lead), text...))
		forms = append(forms, encoded[(lead*8+5)/6:(lead+len(text))*8/6])
	}
	return forms
}
