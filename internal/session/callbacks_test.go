package session

import (
	"strings"
	"testing"

	"muster/test/testenv"
)

func TestKnownCallbacksNeedNoPython(t *testing.T) {
	for setting, want := range map[string]string{
		"ANSIBLE_STDOUT_CALLBACK=ansible.builtin.default":       `"msg": "hello"`,
		"ANSIBLE_STDOUT_CALLBACK=ansible.legacy.minimal":        "a | SUCCESS",
		"ANSIBLE_STDOUT_CALLBACK=community.general.yaml":        "msg: hello",
		"ANSIBLE_CALLBACKS_ENABLED=ansible.posix.profile_tasks": "SLOWEST",
	} {
		d := newDesk(t, map[string]string{"site.yml": tasks("debug: {msg: hello}")})
		d.setenv(setting, "PATH=", "MUSTER_ANSIBLE_PYTHON=")
		if d.succeeds(); !strings.Contains(d.stdout.String(), want) || d.stderr.Len() > 0 {
			t.Errorf("%s: got %s%s", setting, &d.stdout, &d.stderr)
		}
	}
}

func TestAnotherCollectionsCallbackIsNotTakenForABuiltin(t *testing.T) {
	python := testenv.Ansible(t) + "/python3"
	build := func(setting string) *desk {
		d := newDesk(t, map[string]string{
			"site.yml": tasks("ping:"),
			"collections/ansible_collections/acme/own/plugins/callback/default.py": `
from ansible.plugins.callback import CallbackBase
class CallbackModule(CallbackBase):
    CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "stdout", "acme.own.default"
    def v2_playbook_on_stats(self, stats):
        self._display.display("the collection's own")
`})
		d.setenv(setting, "MUSTER_ANSIBLE_PYTHON="+python)
		return d
	}
	d := build("ANSIBLE_STDOUT_CALLBACK=acme.own.default")
	if d.succeeds(); d.stdout.String() != "the collection's own\n" {
		t.Errorf("got %s%s", &d.stdout, &d.stderr)
	}
	for _, name := range []string{"acme.nosuch.default", "acme.nosuch.yaml", "acme.nosuch.json"} {
		result, err := build("ANSIBLE_STDOUT_CALLBACK=" + name).play(t.Context())
		if want := "Could not load '" + name + "' callback plugin."; err == nil || err.Error() != want || result.Hosts != nil {
			t.Errorf("%s: got %v after %v", name, err, result.Hosts)
		}
	}
	d = build("ANSIBLE_CALLBACKS_ENABLED=acme.nosuch.profile_tasks")
	if d.succeeds(); strings.Contains(d.stdout.String(), "SLOWEST") || !strings.Contains(d.stderr.String(), "acme.nosuch.profile_tasks") {
		t.Errorf("got %s%s", &d.stdout, &d.stderr)
	}
}
