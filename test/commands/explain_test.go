package commands

import "testing"

func TestExplain(t *testing.T) {
	p := newProject(t, map[string]string{
		"inventory":                   "web port=1\n",
		"group_vars/all.yml":          "base: 8000\nport: 2\ndb_password: plain-words\n",
		"roles/app/defaults/main.yml": "port: 3\n",
		"roles/app/tasks/main.yml":    "- {name: Inner, debug: {}, vars: {port: 5}}\n- set_fact: {port: 6}\n",
		"site.yml":                    "- hosts: all\n  vars: {port: '{{ base + 4 }}', url: 'db://{{ hidden }}@x'}\n  roles: [app]\n",
		"password":                    "open sesame\n",
	})
	p.write("host_vars/web.yml", p.run("vault", "encrypt_string", "--vault-password-file", "password", "--name", "hidden", "s3cr3t-text").output)
	explain := func(name string) result {
		return p.run("explain", name, "--host", "web", "-i", "inventory", "--vault-password-file", "password", "site.yml")
	}
	explain("port").exits(0).says("port = 8004", "wins", "site.yml:2 (play vars)", "inventory:1", "group_vars/all.yml:2", "defaults/main.yml:1",
		"TASK [app : Inner]", "port = 5", "set_fact at roles/app/tasks/main.yml:2")
	explain("hidden").exits(0).says("host_vars/web.yml:").omits("s3cr3t")
	explain("url").exits(0).omits("s3cr3t")
	explain("db_password").exits(0).omits("plain-words")
	explain("prot").exits(1).says("'prot' is undefined for web", "Did you mean 'port'?")
}
