// Package credential is the one definition of what looks like a credential: a name, a part of a URL, or a stretch of text.
// It goes by looks alone. What is known to be secret, because of where it came from, carries a mark instead.
//
// The agent links this package, so it uses no regular expressions and prepares nothing at start-up.
package credential

import (
	"slices"
	"strings"
)

// Mask stands in for a credential.
const Mask = "********"

// Name reports whether a variable, an option or a key of this name would hold a credential:
// db_password, PGPASSWORD, --api-key and clientSecret do; password_file, public_key and bypass do not.
func Name(name string) bool {
	words := split(name)
	if len(words) == 0 || name == "PWD" || describes(words) {
		return false
	}
	last := len(words) - 1
	return slices.ContainsFunc(words, secretWord) || last > 0 && words[last] == "key" && !openKey(words[last-1])
}

// Parameter is Name for a URL's query, where a bare "key" or a signature grants access too.
func Parameter(name string) bool {
	words := split(name)
	for i, word := range words {
		if hasSuffix(word, "key") && !oneOf(word, "monkey", "hotkey", "turkey", "hockey") && !openKey(strings.TrimSuffix(word, "key")) && (i == 0 || !openKey(words[i-1])) ||
			hasSuffix(word, "auth", "signature", "sessionid") || oneOf(word, "sig", "hmac", "session") {
			return true
		}
	}
	return Name(name)
}

// Header reports whether an HTTP header belongs to one server and must not reach another.
// Each API names its own, so this errs towards yes.
func Header(name string) bool {
	lower := strings.ToLower(name)
	return Parameter(name) || slices.ContainsFunc([]string{"auth", "api", "cookie", "key", "token", "secret", "password"},
		func(part string) bool { return strings.Contains(lower, part) })
}

func secretWord(word string) bool {
	if oneOf(word, "bypass", "compass", "askpass", "passwordless", "nopasswd", "oldpwd") {
		return false
	}
	return strings.Contains(word, "password") || oneOf(word, "authorization", "cookie", "cookies", "psk", "jwt", "creds") ||
		hasSuffix(word, "pass", "passwd", "passphrase", "passcode", "pwd", "pw", "secret", "secrets", "token", "tokens", "credential", "credentials")
}

// describes reports whether a name is about a credential, and holds something else: its file, its length, a switch.
func describes(words []string) bool {
	if len(words) == 1 {
		return hasSuffix(words[0], "file")
	}
	return oneOf(words[0], "update", "ask", "use", "no", "enable", "require", "generate", "max", "min", "num") ||
		oneOf(strings.Join(words[len(words)-2:], " "), "fastcgi pass", "uwsgi pass", "grpc pass", "fsck pass", "server tokens") ||
		oneOf(words[len(words)-1], "file", "files", "filename", "path", "dir", "directory", "url", "uri", "endpoint", "name", "user", "username",
			"type", "mode", "method", "scheme", "algorithm", "encryption", "policy", "authentication", "length", "size", "count", "ttl", "timeout",
			"lifetime", "age", "days", "max", "min", "expiry", "lock", "enabled", "required", "prompt", "version",
			"stdin", "backend", "provider", "engine", "namespace", "format", "port", "owner", "group")
}

// openKey reports whether the word before "key" makes it one that anybody may see.
func openKey(word string) bool {
	return oneOf(word, "public", "pub", "authorized", "host", "apt", "rpm", "gpg", "repo", "sort", "primary", "foreign", "cache", "partition", "routing", "dict", "group", "label", "tag")
}

// split returns the words of a name in lower case. Anything but a letter parts them, and so does camelCase.
func split(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		letter := i < len(name) && isLetter(name[i])
		if letter && (i == start || name[i] >= 'a' || name[i-1] < 'a') {
			continue
		}
		if word := strings.ToLower(name[start:i]); hasSuffix(word, "apikey", "accesskey", "privatekey", "privkey", "authkey", "secretkey") {
			words = append(words, strings.TrimSuffix(word, "key"), "key")
		} else if word != "" {
			words = append(words, word)
		}
		if start = i; !letter {
			start++
		}
	}
	return words
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func oneOf(word string, list ...string) bool { return slices.Contains(list, word) }

func hasSuffix(word string, endings ...string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(word, ending) })
}
