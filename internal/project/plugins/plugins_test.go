package plugins_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"muster/internal/base/compat"
	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/project/content"
	"muster/internal/project/lookup"
	"muster/internal/template/jinja"
)

// python answers every call with the name it was found by. The user's own files define `md5`.
type python struct{}

func (python) Shadows(_ content.Kind, name string) (bool, error) { return name == "md5", nil }

func (python) Filter(name string) (jinja.Filter, bool, error) {
	return func(*jinja.Call, value.Value, jinja.Args) (value.Value, error) { return value.String(name), nil }, true, nil
}

func (python) Test(string) (jinja.Test, bool, error) { return nil, false, nil }

func (python) Lookup(name string) (jinja.Lookup, bool, error) {
	return jinja.Lookup{Run: func(*jinja.Call, []value.Value, *value.Dict) ([]value.Value, error) {
		return []value.Value{value.String(name)}, nil
	}}, true, nil
}

// expect checks that each expression's JSON, or else its error, contains the given text.
func expect(t *testing.T, ev *jinja.Evaluator, cases map[string]string) {
	t.Helper()
	for expression, want := range cases {
		got, err := evaluate(ev, expression)
		if err != nil {
			got = "error: " + err.Error()
		}
		if !strings.Contains(got, want) || err != nil && strings.HasPrefix(want, `"`) {
			t.Errorf("%s\n got %s\nwant %s", expression, got, want)
		}
	}
}

func TestWhoProvidesAName(t *testing.T) {
	dir := t.TempDir()
	for _, name := range []string{"filter_plugins/mine.py", "lookup_plugins/env.py"} {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.Mkdir(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	expect(t, evaluator(t.Context(), compat.Current(), dir, python{}), map[string]string{
		"'a'|md5":                 `"md5"`,
		"'a'|ansible.legacy.md5":  `"ansible.legacy.md5"`,
		"'a'|ansible.builtin.md5": `"0cc175b9`,
		"'a'|upper":               `"A"`,
		"'a'|acme.tools.basename": `"acme.tools.basename"`,
		"'10.0.0.1/8'|ansible.netcommon.ipaddr('network')": `"10.0.0.0"`,
		"'10.0.0.1/8'|ipaddr('invented later')":            `"ipaddr"`,
		"{'a': 'b'}|json_query('a')":                       `"b"`,
		"'a'|hash('blake2b')":                              `"hash"`,
		"lookup('env', 'X')":                               `"env"`,
		"lookup('ansible.builtin.env', 'UNSET_WORD')":      `""`,
		"lookup('ini', 'a', encoding='shift_jis')":         `"ini"`,
	})
	expect(t, evaluator(t.Context(), compat.Current(), dir, nil), map[string]string{
		"'a'|hash('blake2b')": "hash needs Ansible's own plugin",
	})
}

func TestRunawayResultsAreRefused(t *testing.T) {
	const tooMany = "more than 1000000 items"
	expect(t, evaluator(t.Context(), compat.Current(), ".", nil), map[string]string{
		"range(30)|permutations":                     tooMany,
		"range(100)|combinations(50)":                tooMany,
		"range(100)|product(repeat=100)":             tooMany,
		"q('sequence', 'end=99999999999')":           tooMany,
		"q('nested', range(2000)|list, 'a' * 2000)":  tooMany,
		"'a'|comment(prefix_count=10**12)":           tooMany,
		"1|json_query('(' * 100000)":                 "tokens",
		"lookup('password', '/dev/null chars=\"\"')": "needs characters",
	})
}

// The answers are those of Python's bcrypt package.
func TestBcrypt(t *testing.T) {
	expect(t, evaluator(t.Context(), compat.Current(), ".", nil), map[string]string{
		"'U*U'|password_hash('blowfish', 'C' * 21 ~ '.', rounds=5, ident='2a')": `"$2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW"`,
		"'U*U'|password_hash('bcrypt', 'C' * 22, rounds=5)":                     `"$2b$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW"`,
		"'U*U'|password_hash('bcrypt', 'short')":                                "22 characters",
	})
}

func TestHostsThatAskAtOnceGetOnePassword(t *testing.T) {
	dir, answers := t.TempDir(), make([]string, 8)
	var hosts sync.WaitGroup
	for i := range answers {
		hosts.Go(func() {
			answers[i] = must(evaluate(evaluator(t.Context(), compat.Current(), dir, nil), "lookup('password', 'new/db')"))
		})
	}
	hosts.Wait()
	path := filepath.Join(dir, "new/db")
	stored := strings.TrimSuffix(string(must(os.ReadFile(path))), "\n")
	if len(slices.Compact(answers)) != 1 || answers[0] != `"`+stored+`"` || must(os.Stat(path)).Mode() != 0o600 {
		t.Fatalf("answers %q, stored %q", answers, stored)
	}
	ev := evaluator(t.Context(), compat.Current(), dir, nil)
	hashed := must(evaluate(ev, "lookup('password', 'new/db encrypt=md5_crypt')"))
	expect(t, ev, map[string]string{"lookup('password', 'new/db', encrypt='md5_crypt')": hashed, "lookup('password', 'new/db')": answers[0]})
}

func TestURLLookup(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch user, password, ok := r.BasicAuth(); {
		case r.URL.Path == "/moved":
			http.Redirect(w, r, "/", http.StatusFound)
		case r.URL.Path == "/private" && !ok:
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			fmt.Fprintf(w, "%s\r\n%s%s%s\n", r.UserAgent(), user, password, r.Header.Get("X-Word"))
		}
	}))
	defer server.Close()
	t.Setenv("ANSIBLE_LOOKUP_URL_AGENT", "agent")
	ev := evaluator(t.Context(), compat.Current(), ".", nil).With(value.NewDict().Set("site", value.String(server.URL)))
	expect(t, ev, map[string]string{
		"q('url', site ~ '/moved', headers={'X-Word': 'w'})":      `"agent", "w"]`,
		"lookup('url', site, split_lines=false, http_agent='a')":  `"a\r\n\n"`,
		"q('url', site ~ '/private', username='u', password='p')": `"up"]`,
		"q('url', site ~ '/private')":                             "HTTP Error 401: Unauthorized",
		"q('url', site ~ '/moved', follow_redirects='none')":      "HTTP Error 302",
	})
}

func TestCancellingStopsACommand(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if _, err := evaluate(evaluator(ctx, compat.Current(), ".", nil), "lookup('pipe', 'exec sleep 3600')"); err == nil {
		t.Error("no error")
	}
}

func TestLoopTerms(t *testing.T) {
	candidates := value.NewList(value.NewDict().Set("files", value.NewList(written("{{ nope }}.yml"), written("Debian.yml"), written("a.cfg"))))
	pair := value.NewDict().Set("k", value.Int(1))
	for _, c := range []struct {
		profile      *compat.Profile
		name, action string
		raw          value.Value
		want         string
	}{
		{compat.Current(), "first_found", "include_vars", candidates, "/vars/Debian.yml']"},
		{compat.Classic(), "ansible.builtin.first_found", "copy", candidates, "/files/a.cfg']"},
		{compat.Current(), "items", "debug", written("{{ nums }}\n"), "[3, 1, 2]"},
		{compat.Current(), "items", "debug", pair, "[{'k': 1}]"},
		{compat.Classic(), "items", "debug", pair, "['k']"},
		{compat.Classic(), "dict", "debug", pair, "[{'key': 'k', 'value': 1}]"},
		{compat.Current(), "sequence", "debug", written("end={{ 1 + 1 }}"), "['1', '2']"},
	} {
		items, err := lookup.Loop(evaluator(t.Context(), c.profile, "testdata/site", nil), c.name, c.raw, c.action)
		list, _ := items.(*value.List)
		if got := value.Repr(value.NewList(list.Items()...)); !strings.HasSuffix(got, c.want) {
			t.Errorf("with_%s (%s): got %s, %v, want %s", c.name, c.profile.Name, got, err, c.want)
		}
	}
}

func TestInlineVaultValueWithoutThePasswordOfTheRun(t *testing.T) {
	ciphertext := must(vault.Encrypt([]byte("plain"), vault.Secret{Password: "pw"}, ""))
	sealed := value.NewDict().Set("sealed", value.Vaulted{Ciphertext: string(ciphertext)})
	expect(t, evaluator(t.Context(), compat.Classic(), ".", nil).With(sealed), map[string]string{
		"sealed|unvault('pw')":      `"plain"`,
		"sealed|unvault('other')":   "Unable to decrypt",
		"sealed is vault_encrypted": "true",
		"sealed|upper":              "undecryptable",
		"'a'|vault('pw', salt=7, wrap_object=true)|type_debug": `"AnsibleVaultEncryptedUnicode"`,
	})
}

// Playbooks compare these messages whole.
func TestClassicMessages(t *testing.T) {
	ev := evaluator(t.Context(), compat.Classic(), ".", nil)
	for expression, want := range map[string]string{
		"{}|combine(foo=1)":        "'recursive' and 'list_merge' are the only valid keyword arguments",
		"hey|mandatory":            "Mandatory variable 'hey'  not defined.",
		"hey|mandatory('give it')": "give it",
		"'a'|regex_escape('haha')": "Invalid regex type (haha)",
	} {
		if _, err := evaluate(ev, expression); fmt.Sprint(err) != want {
			t.Errorf("%s: got %v, want %s", expression, err, want)
		}
	}
	if _, err := lookup.Loop(ev, "sequence", written("start=1"), "debug"); fmt.Sprint(err) != "must specify count or end in with_sequence" {
		t.Errorf("with_sequence: got %v", err)
	}
}

func TestLookupResultsAreUnsafe(t *testing.T) {
	ev := evaluator(t.Context(), compat.Current(), "testdata/site", nil)
	text := must(ev.RunLookup("file", []value.Value{written("note.txt")}, nil)).(*value.List).At(0).(value.Str)
	if text.Marks != value.Unsafe || !strings.Contains(text.S, "{{ who }}") {
		t.Errorf("got %+v", text)
	}
}
