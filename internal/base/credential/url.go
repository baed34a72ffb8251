package credential

import "strings"

// InURL reports whether an address holds a login or a token.
func InURL(address string) bool { return len(urlSpans(nil, address, 0, len(address))) > 0 }

// MaskURL returns an address without its login and the values of its tokens. It need not be a valid one.
func MaskURL(address string) string {
	return MaskSpans(address, urlSpans(nil, address, 0, len(address)))
}

// MaskPasswords returns text without the passwords of its addresses' accounts. A user that is long enough to be a token,
// as in https://TOKEN:x-oauth-basic@host, is no account, and its login is left to MaskText.
func MaskPasswords(text string) string {
	var passwords []Span
	for _, span := range FindInURLs(text) {
		user, _, found := strings.Cut(text[span.Start:span.End], ":")
		if found && len(user) <= longestAccount && strings.HasSuffix(text[:span.Start], "://") {
			passwords = append(passwords, Span{span.Start + len(user) + 1, span.End})
		}
	}
	return MaskSpans(text, passwords)
}

const longestAccount = 16

// MaskBareLogins returns text without the password in any user:password@, which needs no scheme before it.
// That form is common in other text too, so this suits only a log that may as well lose too much.
func MaskBareLogins(text string) string {
	var passwords []Span
	start := 0 // of the password, once a user and a colon have been passed
	for i := 1; i < len(text); i++ {
		switch c, before := text[i], text[i-1]; {
		case c == '@' && start > 0 && i > start:
			passwords, start = append(passwords, Span{start, i}), 0
		case strings.IndexByte("@ \t\n\f\r", c) >= 0, c == '/' && i == start:
			start = 0
		case c == ':' && start == 0 && isNameByte(before) && before != '-' && before != '.':
			start = i + 1
		}
	}
	return MaskSpans(text, passwords)
}

// urlSpans appends the credentials of the address at text[start:end].
func urlSpans(spans []Span, text string, start, end int) []Span {
	if scheme, rest, found := strings.Cut(text[start:end], "://"); found {
		start = end - len(rest)
		if n := loginLength(strings.ToLower(scheme), rest); n > 0 {
			spans = append(spans, Span{start, start + n})
			start += n
		}
	}
	for {
		i := strings.IndexAny(text[start:end], "?&;#")
		if i < 0 {
			return spans
		}
		start += i + 1
		pair := text[start:end]
		if i := strings.IndexAny(pair, "?&;#"); i >= 0 {
			pair = pair[:i]
		}
		if name, content, _ := strings.Cut(pair, "="); literal(content) && !oneOf(content, "true", "false") && Parameter(name) {
			spans = append(spans, Span{start + len(name) + 1, start + len(pair)})
		}
	}
}

// loginLength returns how much of what follows "://" is a login.
func loginLength(scheme, rest string) int {
	authority := rest
	if i := strings.IndexAny(rest, "/?#"); i >= 0 {
		authority = rest[:i]
	}
	at := strings.LastIndexByte(authority, '@')
	if _, port, found := strings.Cut(authority, ":"); at < 0 && found && authority[0] != '[' && strings.Trim(port, "0123456789") != "" && literal(port) {
		// What is no port is the start of a password with a slash that nobody escaped.
		at = strings.IndexByte(rest, '@')
	}
	if at < 0 || strings.HasPrefix(rest[at:], "@sha256:") {
		return 0
	}
	user, password, _ := strings.Cut(rest[:at], ":")
	// In "http://example.org,me@example.org" the address has ended before the mailbox.
	if password == "" && strings.ContainsAny(user, ",;|") {
		return 0
	}
	// Web services take a token in place of the user, whereas ssh://git@ names an account.
	if literal(password) || password == "" && literal(user) && hasSuffix(scheme, "http", "https") {
		return at
	}
	return 0
}

// literal reports whether text is a value itself, and neither a template for one nor masked already.
func literal(text string) bool {
	between := func(start, end string) bool { return strings.HasPrefix(text, start) && strings.HasSuffix(text, end) }
	return text != "" && text != Mask && text != "%s" && !between("{{", "}}") && !between("${", "}") && !isShellVariable(text)
}

// isShellVariable reports whether text is like $DB_PASSWORD.
func isShellVariable(text string) bool {
	return len(text) > 1 && text[0] == '$' && strings.Trim(text[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

// findURLs appends the credentials of every address in text.
func findURLs(spans []Span, text string) []Span {
	for done := 0; ; {
		i := strings.Index(text[done:], "://")
		if i < 0 {
			return spans
		}
		start, end := done+i, urlEnd(text, done+i+len("://"))
		for start > done && isLetter(text[start-1]) {
			start--
		}
		spans, done = urlSpans(spans, text, start, end), end
	}
}

// urlEnd returns where the address that goes on at text[i:] ends, or the next one begins.
func urlEnd(text string, i int) int {
	for start := i; i < len(text); i++ {
		switch c := text[i]; {
		case c <= ' ' || strings.IndexByte("\"'<>\\`", c) >= 0:
			return i
		case strings.HasPrefix(text[i:], "://"):
			for i > start && isLetter(text[i-1]) {
				i--
			}
			return i
		case strings.HasPrefix(text[i:], "{{"):
			i += max(0, strings.Index(text[i:min(i+longestExpression, len(text))], "}}"))
		}
	}
	return len(text)
}

// longestExpression bounds the search for the end of a template inside an address.
const longestExpression = 200
