package lookup

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"muster/internal/base/atomicfile"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/passhash"
	"muster/internal/py/pyrandom"
	"muster/internal/template/filter"
)

type passwordOptions struct {
	Length  int         `arg:"length" default:"20"`
	Chars   value.Value `arg:"chars"`
	Encrypt string      `arg:"encrypt"`
	Ident   string      `arg:"ident"`
	Seed    value.Value `arg:"seed"`
}

// storedPassword is the line in a password file: "PASSWORD[ salt=SALT[ ident=IDENT]]".
type storedPassword struct{ password, salt, ident string }

func password(c call, term string) ([]value.Value, error) {
	path, o, err := passwordTerm(c, term)
	if err != nil {
		return nil, err
	}
	scheme, known := passhash.Named(o.Encrypt)
	if o.Encrypt != "" && !known {
		return nil, module.UsePython("the hash type " + o.Encrypt)
	}
	var stored storedPassword
	if path == os.DevNull {
		stored, err = o.complete(nil, scheme)
	} else {
		stored, err = o.fromFile(path, scheme)
		c.Loader.Inputs.Examine(path, path)
	}
	text := stored.password
	if err == nil && known {
		text, err = scheme.Hash(text, passhash.Settings{Salt: stored.salt, Ident: stored.ident, SaltIsSeed: c.Profile.SaltIsSeed})
	}
	return one(value.String(text).Marked(value.Generated)), err
}

func passwordTerm(c call, term string) (path string, o passwordOptions, err error) {
	path, rest, _ := strings.Cut(term, " ")
	more, inline, unknown, err := inlineOptions(rest, o)
	if more != "" {
		path += " " + more
	}
	switch {
	case err != nil:
		return "", o, err
	case !strings.HasPrefix(term, path):
		return "", o, errors.New("Unrecognized value after key=value parameters given to password lookup")
	case len(unknown) > 0:
		return "", o, fmt.Errorf("Unrecognized parameter(s) given to password lookup: %s", strings.Join(unknown, ", "))
	}
	if path = c.Config.Expand(path); !filepath.IsAbs(path) {
		path = filepath.Join(c.baseDir(), path)
	}
	err = c.bind(&o, inline)
	return filepath.Clean(path), o, err
}

// fromFile locks the folder, so that hosts and runs that ask at the same moment get one password.
func (o passwordOptions) fromFile(path string, scheme passhash.Scheme) (storedPassword, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return storedPassword{}, err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return storedPassword{}, err
	}
	defer folder.Close()
	passwordFiles.Lock()
	defer passwordFiles.Unlock()
	// Some network file systems cannot lock a folder. There the mutex still orders this run's hosts.
	_ = syscall.Flock(int(folder.Fd()), syscall.LOCK_EX)

	var old *storedPassword
	if data, err := os.ReadFile(path); err == nil {
		old = parseStored(strings.TrimRight(string(data), " \t\r\n\v\f"))
	} else if !errors.Is(err, fs.ErrNotExist) {
		return storedPassword{}, err
	}
	stored, err := o.complete(old, scheme)
	if err != nil || old != nil && (*old == stored || o.Encrypt == "") {
		return stored, err
	}
	return stored, stored.write(path)
}

var passwordFiles sync.Mutex

func parseStored(line string) *storedPassword {
	at := strings.LastIndex(line, " salt=")
	if at < 0 {
		return &storedPassword{password: line}
	}
	salt, ident, _ := strings.Cut(line[at+len(" salt="):], " ident=")
	return &storedPassword{line[:at], salt, ident}
}

func (s storedPassword) write(path string) error {
	line := s.password
	if s.salt != "" {
		if line += " salt=" + s.salt; s.ident != "" {
			line += " ident=" + s.ident
		}
	}
	// A failure must never leave half a password to be read as the whole. Realpath also follows a link to a file that is yet to be made.
	return atomicfile.Write(fileops.Realpath(path), []byte(line+"\n"), atomicfile.Options{Durability: atomicfile.SyncFile})
}

// complete makes what the stored line, if there is one, lacks.
func (o passwordOptions) complete(old *storedPassword, scheme passhash.Scheme) (s storedPassword, err error) {
	if old != nil {
		s = *old
	} else if s.password, err = o.generate(); err != nil {
		return s, err
	}
	if s.ident != "" && o.Ident != "" && s.ident != o.Ident {
		return s, fmt.Errorf("The ident parameter provided (%s) does not match the stored one (%s).", o.Ident, s.ident)
	}
	if o.Encrypt != "" {
		s.salt, s.ident = cmp.Or(s.salt, scheme.NewSalt()), cmp.Or(s.ident, o.Ident, scheme.Ident)
	}
	return s, nil
}

func (o passwordOptions) generate() (string, error) {
	source := pyrandom.System()
	if !value.IsNone(o.Seed) {
		source, _ = pyrandom.New(value.String(value.Text(o.Seed)))
	}
	alphabet := o.alphabet()
	if alphabet == "" || o.Length > filter.MaxGenerated {
		return "", fmt.Errorf("a password needs characters to choose from, and a length of at most %d", filter.MaxGenerated)
	}
	return source.Text(alphabet, max(o.Length, 0)), nil
}

func (o passwordOptions) alphabet() string {
	const lower, upper, digits = "abcdefghijklmnopqrstuvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ", "0123456789"
	const punctuation, whitespace = "!#$%&()*+,-./:;<=>?@[\\]^_`{|}~", " \t\n\r\v\f"
	classes := map[string]string{
		"ascii_letters": lower + upper, "ascii_lowercase": lower, "ascii_uppercase": upper,
		"digits": digits, "hexdigits": digits + "abcdefABCDEF", "octdigits": digits[:8],
		"punctuation": punctuation, "whitespace": whitespace, "printable": digits + lower + upper + punctuation + whitespace,
	}
	names := []string{"ascii_letters", "digits", ".,:-_"}
	if text, ok := value.AsString(o.Chars); ok {
		// Two commas stand for the comma itself.
		if names = separated(o.Chars, ","); strings.Contains(text, ",,") {
			names = append([]string{","}, names...)
		}
	} else if !value.IsNone(o.Chars) {
		names = separated(o.Chars, "")
	}
	var alphabet strings.Builder
	for _, name := range names {
		alphabet.WriteString(cmp.Or(classes[name], name))
	}
	return strings.NewReplacer(`"`, "", "'", "").Replace(alphabet.String())
}
