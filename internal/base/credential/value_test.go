package credential

import (
	"testing"

	"muster/internal/base/value"
)

func TestValuesByName(t *testing.T) {
	hide := func(value.Str) value.Str { return value.String("?") }
	for _, c := range []struct{ name, data, masked, changed string }{
		{"db_password", `'x'`, `'********'`, `'?'`},
		{"user", `'x'`, `'x'`, `'x'`},
		{"tokens", `['x', 1]`, `'********'`, `['?', 1]`},
		{"", `[{'name': 'a', 'password': 'x'}]`, `[{'name': 'a', 'password': '********'}]`, `[{'name': 'a', 'password': '?'}]`},
		{"", `{'secrets': {'owner': 'a', 'token': 'x'}}`, `{'secrets': '********'}`, `{'secrets': {'owner': 'a', 'token': '?'}}`},
		{"", `{'tls_key': '/etc/tls.key', 'pass': 'no'}`, `{'tls_key': '********', 'pass': '********'}`, `{'tls_key': '/etc/tls.key', 'pass': 'no'}`},
	} {
		v, _ := value.ParseLiteral(c.data)
		masked, changed := value.Repr(MaskNamed(c.name, v)), value.Repr(ChangeNamed(c.name, v, hide))
		if masked != c.masked || changed != c.changed || value.Repr(v) != c.data {
			t.Errorf("%s: masked %s, changed %s, left %s", c.data, masked, changed, value.Repr(v))
		}
	}
}

func TestMaskBareLogins(t *testing.T) {
	for text, want := range map[string]string{
		"scp me:hunter2@host:/x you:a:b/c@far": "scp me:********@host:/x you:********@far",
		"https://me:hunter2@host":              "https://me:********@host",
		"git@host:repo to: me@host a:@b :x@y":  "git@host:repo to: me@host a:@b :x@y",
	} {
		if got := MaskBareLogins(text); got != want {
			t.Errorf("%s: got %s", text, got)
		}
	}
}
