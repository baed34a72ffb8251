package commands

import (
	"encoding/base64"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"muster/internal/app/spec"
)

// newModel returns a project whose hosts a, b and c are this machine, each with its own folder of units.
func newModel(t *testing.T) *project {
	p := newProject(t, nil)
	p.env = append(p.env, "MUSTER_CATALOG=./catalog", "ANSIBLE_INVENTORY=inventory", "MUSTER_HISTORY=true", "MUSTER_HISTORY_DIR=history")
	p.write("inventory", "a\nb\nc\n[all:vars]\nansible_connection=local\nansible_become=false\nhere="+p.dir+"\nmuster_app_root={{ here }}/units/{{ inventory_hostname }}\n")
	p.write("site.yml", `- {hosts: a, tasks: [copy: {dest: "{{ here }}/system", content: "{{ ansible_facts.distribution }}@{{ ansible_facts.distribution_version }}"}]}`)
	p.play().exits(0)
	distribution, version, _ := strings.Cut(p.read("system"), "@")
	base := spec.BaseOf(distribution, version)
	if !spec.SupportedBase(base) {
		t.Skipf("this machine runs %s, which cannot hold a unit", base)
	}
	p.write("platform", fmt.Sprintf("bases: [%s]\narchitectures: [%s]\n", base, runtime.GOARCH))
	return p
}

// publish releases an application that has no files. role holds files of its role, and the other steps do nothing.
func (p *project) publish(name, manifest string, role map[string]string) result {
	p.write(name+"/app.yaml", "name: "+name+"\n"+p.read("platform")+manifest)
	for _, step := range []string{"install", "configure", "refresh", "remove"} {
		p.write(name+"/role/tasks/"+step+".yml", "[]")
	}
	for path, text := range role {
		p.write(name+"/role/"+path, text)
	}
	return p.run("app", "publish", name, "--release", "stable")
}

func (p *project) app(line string) result {
	p.t.Helper()
	return p.run(strings.Fields("app " + line)...)
}

// historyOmits searches every run as it is shown and exported, and the history's files.
func (p *project) historyOmits(texts ...string) {
	p.t.Helper()
	for run := 1; ; run++ {
		shown := p.run("runs", "show", fmt.Sprint(run), "--format=json")
		if shown.code != 0 {
			break
		}
		shown.omits(texts...)
		p.run("runs", "export", fmt.Sprint(run)).omits(texts...)
	}
	err := filepath.WalkDir(filepath.Join(p.dir, "history"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			result{p.t, 0, string(content)}.omits(texts...)
		}
		return err
	})
	if err != nil {
		p.t.Fatal(err)
	}
}

const writesView = `- copy: {dest: "{{ here }}/{{ app.name }}-{{ inventory_hostname }}", content: "{% for unit in app.relations.database %}{{ unit | to_json }}{% endfor %}"}
`

func TestDataIsRenderedForEachUnit(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	p.write("host_vars/b.yml", "{zone: east, muster_app_address: '{{ ansible_facts.system | lower }}.example'}")
	p.publish("db", `config: {motd: {type: string}}
provides:
  sql:
    interface: postgresql
    data:
      port: "{{ db_port + 1 }}"
      place: ["{{ zone | default('none') }}", "{{ ansible_facts.system }}"]
      primary: "{{ app.leader }}"
      motd: "{{ app.config.motd }}"
`, map[string]string{"defaults/main.yml": "db_port: 5431", "tasks/configure.yml": "- set_fact: {word: db}"}).exits(0)
	p.publish("web", "requires: {database: {interface: postgresql}}", map[string]string{
		"defaults/main.yml": "word: web", "tasks/configure.yml": writesView + "- assert: {that: word == 'web'}",
	}).exits(0)
	p.app("deploy db --units 2 --config motd={{7*7}}").exits(0)
	p.app("deploy web --units 1").exits(0)
	p.app("relate web db --check").exits(0).says("relate web:database db:sql, interface postgresql", "a  db,", "b  db,", "a  web, revision 1", "for a change in relation database")
	if got := p.read("web-a"); got != "" {
		t.Errorf("an unrelated unit saw %s", got)
	}
	p.app("relate web db").exits(0)
	result{t, 0, p.read("web-a")}.says(
		`{"application": "db", "host": "a", "address": "a", "leader": true, "data": {"port": 5432, "place": ["none", "Linux"], "primary": true, "motd": "{{7*7}}"}}`,
		`{"application": "db", "host": "b", "address": "linux.example", "leader": false, "data": {"port": 5432, "place": ["east", "Linux"], "primary": false,`)
	p.app("status").exits(0).says("db:", "ready  a", "leader", "ready  linux.example", "db:sql provides postgresql, related to web:database", "web:database requires")
	p.app("status web --json").exits(0).says(`"leader": "a"`, `"address": "a"`, `"endpoint": "database"`, `"application": "db"`, `"ready": true`).omits("5432")
	p.app("refresh db").exits(0).says("nothing to do")

	p.write("host_vars/a.yml", "zone: west")
	p.app("refresh db").exits(0).says("configure  a  revision 1", "its own data", "configure  a  web").omits("configure  b")
	result{t, 0, p.read("web-a")}.says("west")
	p.write("host_vars/a.yml", "zone: '{{ nowhere }}'\ndb_port: '{{ nowhere }}'")
	p.app("refresh db").exits(1).says("cannot render the data of db:sql for a", "nowhere", "app.yaml of revision 1 of db").omits("PLAY")
}

func TestAClientsChangeRendersTheDataOfUnitsThatHaveMoved(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	p.publish("db", `provides: {sql: {interface: postgresql, data: {url: "pg://{{ app.address }}", primary: "{{ app.leader }}"}}}`, nil).exits(0)
	p.publish("web", "requires: {database: {interface: postgresql}}", map[string]string{"tasks/configure.yml": writesView}).exits(0)
	p.app("deploy db --units 2").exits(0)
	p.app("deploy web --limit c").exits(0)
	p.app("relate web db").exits(0)

	p.write("host_vars/b.yml", "muster_app_address: moved")
	p.app("scale web 1").exits(0)
	result{t, 0, p.read("web-c")}.says(`{"url": "pg://moved", "primary": false}`)
	p.write("inventory", strings.TrimPrefix(p.read("inventory"), "a\n"))
	p.app("scale web 1").exits(0)
	result{t, 0, p.read("web-c")}.says(`{"url": "pg://moved", "primary": true}`)
}

func TestDataFromASecretStaysSecret(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	p.publish("db", `config: {word: {type: string, secret: true}}
provides:
  sql:
    interface: postgresql
    data: {plain: "{{ app.config.word }}", coded: "{{ app.config.word | b64encode }}", nested: {dsn: "host=db word={{ app.config.word | upper }}"}, user: open, token: 918273645}
`, nil).exits(0)
	p.publish("web", "requires: {database: {interface: postgresql}}", map[string]string{"tasks/configure.yml": writesView + `
- {debug: {var: item}, loop: "{{ app.relations.database }}"}
- {debug: {msg: "{{ item.data.coded | reverse }}"}, loop: "{{ app.relations.database }}"}
- {command: "cat {{ here }}/web-{{ inventory_hostname }}", register: seen}
- debug: {var: seen.stdout}
`}).exits(0)
	p.write("password", "sesame")
	p.write("host_vars/a.yml", sealed(t, "muster_app_address: hidden", "sesame"))
	p.env = append(p.env, "ANSIBLE_VAULT_PASSWORD_FILE=password")
	var forms []string
	for _, word := range []string{"hush-first", "hush-second"} {
		forms = append(forms, word, strings.ToUpper(word), base64.StdEncoding.EncodeToString([]byte(word)))
	}
	forms = append(forms, "918273645", `"address": "hidden"`)
	p.app("deploy db --units 1 --config word=hush-first").exits(0)
	p.app("deploy web --units 1").exits(0)
	for _, line := range []string{"relate web db", "config db word=hush-second", "scale web 2"} {
		p.app(line + " --diff -vvv").exits(0).says(`"user": "open"`).omits(forms...)
	}
	result{t, 0, p.read("web-b")}.says(forms[3], forms[5], forms[4])
	p.app("status --json").exits(0).omits(forms...)
	p.app("unrelate web db --diff").exits(0).omits(forms...)
	p.historyOmits(forms...)
	result{t, 0, p.read("units/a/web/unit.json")}.omits(forms...)
}

func TestStepsSeeTheirPeers(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	p.publish("ring", "", map[string]string{"tasks/configure.yml": `
- copy: {dest: "{{ here }}/ring-{{ app.address }}", content: "{% for peer in app.peers %}{{ peer.host }}={{ peer.leader }} {% endfor %}"}
- {shell: "echo {{ inventory_hostname }} >> {{ here }}/leaders", when: app.leader}`}).exits(0)
	p.app("deploy ring -e app=mine").exits(1).says("the extra variable app").omits("PLAY")
	p.app("deploy ring --units 1").exits(0)
	p.app("scale ring 3").exits(0).says("configure  a", "for a change in peers", "install    b")
	if got := p.read("ring-a") + "| " + p.read("ring-c") + "| " + p.read("leaders"); got != "b=False c=False | a=True b=False | a\na\n" {
		t.Errorf("got %q", got)
	}
}
