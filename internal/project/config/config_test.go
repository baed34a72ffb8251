package config

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

func loadText(t *testing.T, text string, env map[string]string) (c *Config, dir, problems string) {
	t.Helper()
	dir = t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "ansible.cfg"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	lookupEnv := func(name string) (string, bool) {
		if name == "ANSIBLE_CONFIG" {
			return dir, true
		}
		text, set := env[name]
		return text, set
	}
	c, err := Load(lookupEnv, "/cwd", func(w diag.Warning) { problems += w.String() })
	if err != nil {
		problems += diag.Render(err)
	}
	return c, dir, problems
}

func TestPrecedenceAndSyntax(t *testing.T) {
	c, dir, problems := loadText(t, "\ufeff# top\r\n[defaults]\r\nForks: 9 ; inline\r\nroles_path = a:~/b\r\nremote_user = 'me#1'\r\n"+
		"callbacks_enabled = x,\r\n  y\r\ntimeout=3\r\npipelining=yes\r\n[ssh_connection]\r\ntimeout=4\r\n[muster]\r\ncompat=current",
		map[string]string{"HOME": "/h", "ANSIBLE_LIBRARY": "lib", "MUSTER_COMPAT": "classic"})
	if problems != "" || !c.ForksSet || Default().ForksSet {
		t.Fatal(problems)
	}
	for name, want := range map[string]string{
		"DEFAULT_FORKS":       "9 DIR/ansible.cfg",
		"DEFAULT_ROLES_PATH":  "['DIR/a', '/h/b'] DIR/ansible.cfg",
		"DEFAULT_REMOTE_USER": "'me#1' DIR/ansible.cfg",
		"CALLBACKS_ENABLED":   "['x', 'y'] DIR/ansible.cfg",
		"DEFAULT_TIMEOUT":     "4 DIR/ansible.cfg",
		"DEFAULT_MODULE_PATH": "['/cwd/lib'] env: ANSIBLE_LIBRARY",
		"MUSTER_COMPAT":       "'classic' env: MUSTER_COMPAT",
		"COLLECTIONS_PATHS":   "['/h/.ansible/collections', '/usr/share/ansible/collections'] default",
		"DEFAULT_LOG_PATH":    "None default",
	} {
		v, origin, _ := c.Setting(name)
		if got := strings.ReplaceAll(value.Repr(v)+" "+origin, dir, "DIR"); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}

func TestAnEmptyVariableUndoesTheFileOnlyWhereNothingIsAValue(t *testing.T) {
	c, _, problems := loadText(t, "[defaults]\nlog_path=a.log\ncallbacks_enabled=x\ntimeout=3\nstrategy=free", map[string]string{
		"ANSIBLE_LOG_PATH": "", "ANSIBLE_CALLBACKS_ENABLED": "", "ANSIBLE_TIMEOUT": "", "ANSIBLE_STRATEGY": "", "ANSIBLE_HOST_KEY_CHECKING": "",
	})
	if problems != "" || c.LogPath != "" || c.CallbacksEnabled != nil || c.Timeout != 3 || c.Strategy != "free" || !c.HostKeyChecking {
		t.Errorf("got %+v, %s", c, problems)
	}
}

func TestProblemsAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"forks=1":                                  "in no section",
		"[defaults]\nforks":                        "ansible.cfg:2",
		"[defaults]\na=1\nA=2":                     "already exists, on line 2",
		"[defaults]\nforks=5 # five":               "starts with `;`",
		"[defaults]\rroles_path=r # ours":          "includes the #",
		"[defaults]\ngathering=lazy":               "implicit, explicit, smart",
		"[defaults]\nhost_key_checking=True # yes": "counts as false",
		"[defaults]\nerror_on_undefined_vars=no":   "does not support the setting error_on_undefined_vars",
		"[muster]\ncompt=classic":                  "muster.compat",
	} {
		if _, _, problems := loadText(t, text, nil); !strings.Contains(problems, want) {
			t.Errorf("%q: got %q, want %q", text, problems, want)
		}
	}
}
