//go:build integration

package airgap

import (
	"net/http"
	"path/filepath"
	"testing"

	"muster/test/galaxy/hub"
	"muster/test/testenv"
)

// The collection's Python module and filter import from its dependency, so the bridge has to find both.
func TestACollectionCrossesWithItsDependency(t *testing.T) {
	t.Parallel()
	const greeting = "from ansible_collections.acme.base.plugins.module_utils.words import GREETING\n"
	h := hub.New()
	h.Publish(hub.Collection{Name: "acme.base", Version: "1.0.0", Files: hub.Files{"plugins/module_utils/words.py": "GREETING = 'hello'\n"}})
	h.Publish(hub.Collection{Name: "acme.web", Version: "1.0.0", Dependencies: map[string]string{"acme.base": ">=1.0.0"}, Files: hub.Files{
		"plugins/modules/greet.py":   greeting + "from ansible.module_utils.basic import AnsibleModule\nAnsibleModule({}).exit_json(word=GREETING)\n",
		"plugins/filter/loud.py":     greeting + "class FilterModule:\n    def filters(self):\n        return {'loud': lambda text: text + GREETING.upper()}\n",
		"roles/greet/tasks/main.yml": "- {acme.web.greet: {}, register: said}\n- copy: {dest: /tmp/greeting, content: '{{ said.word | acme.web.loud }}'}\n",
	}})
	fleet := testenv.Lab(t, "1")
	server := &http.Server{Handler: h}
	listener := fleet.Listen(t, 8000)
	go func() { _ = server.Serve(listener) }()
	defer server.Close()

	near := newDesk(t, fleet)
	near.env = []string{"ANSIBLE_GALAXY_SERVER=http://127.0.0.1:8000", "MUSTER_ANSIBLE_PYTHON=" + filepath.Join(testenv.Ansible(t), "python")}
	testenv.WriteFile(t, near.dir+"/requirements.yml", "collections: [acme.web]\n")
	near.tasks("import_role: {name: acme.web.greet}")
	near.muster("lock").want(0, "+ acme.base", "+ acme.web")
	// No requirement names this one, and only Python resolves the name of its plugin.
	testenv.WriteFile(t, near.home+"/.ansible/collections/ansible_collections/by/hand/plugins/inventory/none.py",
		"from ansible.plugins.inventory import BaseInventoryPlugin\nclass InventoryModule(BaseInventoryPlugin):\n    NAME = 'by.hand.none'\n")
	testenv.WriteFile(t, near.dir+"/more.yml", "plugin: by.hand.none\n")
	near.on("lock", "-i", "more.yml").want(0, "+ by.hand")
	near.muster("bundle", "create", "site.tar").want(0)
	server.Close()

	// Neither another copy beside the playbook nor the lack of one matters.
	testenv.WriteFile(t, near.dir+"/collections/ansible_collections/acme/base/plugins/module_utils/words.py", "GREETING = 'stale'\n")
	near.elsewhere().play("--bundle", "site.tar", "-i", "more.yml").lacks("by.hand")
	if got := fleet.Sh(t, "h1", "cat /tmp/greeting"); got != "helloHELLO" {
		t.Errorf("the host has %q", got)
	}
}
