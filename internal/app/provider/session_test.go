package provider

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/app"
	"muster/internal/session"
)

// workHere makes an empty folder Terraform's, with a playbook in it.
func workHere(t *testing.T, playbook string) {
	dir := t.TempDir()
	t.Chdir(dir)
	t.Setenv("XDG_STATE_HOME", dir)
	t.Setenv("MUSTER_COMPAT", "current")
	if err := os.WriteFile("site.yml", []byte(playbook), 0o600); err != nil {
		t.Fatal(err)
	}
}

func objectOf(name, text string) types.Dynamic {
	return types.DynamicValue(types.MapValueMust(types.StringType, map[string]attr.Value{name: types.StringValue(text)}))
}

func localPlaybook() playbookState {
	return playbookState{
		Playbook: types.StringValue("site.yml"), Hosts: listOf([]string{"a", "b"}),
		Variables: objectOf("ansible_connection", "local"), SensitiveVariables: objectOf("password", "{{ Zq81xT0p }}"),
	}
}

func TestCheckModeFindsDriftAndLeavesNoTrace(t *testing.T) {
	workHere(t, "- {hosts: a, gather_facts: false, tasks: [{name: Write, copy: {dest: made, content: '{{ password }}'}}]}")
	result, err := playbookResource{new(musterProvider)}.run(t.Context(), localPlaybook(), true)
	if err != nil || !slices.Equal(result.Changes, []session.HostTask{{Host: "a", Task: "Write"}}) {
		t.Errorf("got %+v (%v)", result, err)
	}
	if left, _ := os.ReadDir("."); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestErrorsNameTheCauseAndNoSecret(t *testing.T) {
	for playbook, want := range map[string]string{
		"- {hosts: b, gather_facts: false, tasks: [{name: Refuse, fail: {msg: 'not {{ password }}'}}]}": "b: Refuse: not ********",
		"- hosts: [": "site.yml:1",
	} {
		workHere(t, playbook)
		_, err := playbookResource{new(musterProvider)}.run(t.Context(), localPlaybook(), false)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAModelWithoutHostsGivesATypedError(t *testing.T) {
	workHere(t, "")
	_, err := New().(*musterProvider).status(t.Context(), model{inventory: []string{"absent"}}, "web")
	if !errors.Is(err, app.ErrUnknownHosts) || !strings.Contains(err.Error(), "Warning: Unable to parse") {
		t.Errorf("got %v", err)
	}
}
