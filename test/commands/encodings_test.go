package commands

import (
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"

	"muster/internal/base/vault"
)

const bom = "\ufeff"

func encoded(t *testing.T, as encoding.Encoding, text string) string {
	data, err := as.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func sealed(t *testing.T, text, password string) string {
	data, err := vault.Encrypt([]byte(text), vault.Secret{ID: vault.DefaultID, Password: password}, "")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestAWideEncodingIsRefusedByName(t *testing.T) {
	const variables, template = "greeting: hello\n", "Hello {{ 1 + 1 }}\n"
	for _, test := range []struct{ file, text, task, args string }{
		{"site.yml", tasks("    - ping:"), "", ""},
		{"tasks.yml", "- ping:\n", "include_tasks: tasks.yml", ""},
		{"roles/r/tasks/main.yml", "- ping:\n", "import_role: {name: r}", ""},
		{"roles/r/defaults/main.yml", variables, "import_role: {name: r}", ""},
		{"vars.json", `{"a": 1}`, "include_vars: vars.json", ""},
		{"group_vars/all.yml", variables, "", ""},
		{"host_vars/solo", variables, "", ""},
		{"extra.yml", variables, "", "-e @extra.yml"},
		{"vault.yml", sealed(t, variables, "sesame"), "", "-e @vault.yml"},
		{"inventory", oneHost, "", ""},
		{"more.ini", "[web]\nother\n", "", "-i more.ini"},
		{"more.yml", "web: {hosts: {other: }}\n", "", "-i more.yml"},
		{"more.toml", "[web.hosts.other]\n", "", "-i more.toml"},
		{"more/constructed.yml", "plugin: constructed\n", "", "-i more"},
		{"ansible.cfg", "[defaults]\nforks = 1\n", "", ""},
		{"limit", "solo\n", "", "-l @limit"},
		{"password", "sesame\n", "", "--vault-password-file password --vault-password-file inventory"},
		{"password", "sesame\n", "", "--become-password-file password"},
		{"password", "sesame\n", "", "--connection-password-file password"},
		{"t.j2", template, "template: {src: t.j2, dest: ./out}", ""},
		{"t.j2", template, `copy: {content: "{{ lookup('template', 't.j2') }}", dest: ./out}`, ""},
		{"t.j2", template, "template: {src: t.j2, dest: ./out, output_encoding: euc_kr}", ""},
		{"t.j2", template, "template: {src: outer.j2, dest: ./out}", ""},
		{"t.j2", template, `copy: {content: "{% include 't.j2' %}", dest: ./out}`, ""},
		{"a.ini", "[global]\na = 1\n", `debug: {msg: "{{ lookup('ini', 'a', file='a.ini') }}"}`, ""},
		{"a.csv", "a\t1\n", `debug: {msg: "{{ lookup('csvfile', 'a', file='a.csv') }}"}`, ""},
		{"muster.lock", "version 1\n", "", "--locked"},
	} {
		t.Run(test.file+" "+test.task+test.args, func(t *testing.T) {
			t.Parallel()
			p := newProject(t, map[string]string{
				"inventory": oneHost, "outer.j2": "{% include 't.j2' ignore missing %}", "site.yml": tasks("    - ping:"),
			})
			if test.task != "" {
				p.write("site.yml", tasks("    - "+test.task))
			}
			for as, name := range map[encoding.Encoding]string{
				unicode.UTF16(unicode.LittleEndian, unicode.UseBOM): "UTF-16",
				unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM): "UTF-16",
				utf32.UTF32(utf32.LittleEndian, utf32.UseBOM):       "UTF-32",
			} {
				p.write(test.file, encoded(t, as, test.text))
				r := p.play(strings.Fields(test.args)...).says(test.file+" is encoded as "+name, "Save the file as UTF-8.")
				if r.code == 0 || p.read("out") != "" {
					t.Errorf("exit code %d, and the host got %q", r.code, p.read("out"))
				}
			}
		})
	}
}

func TestAWideFileIsStillCopiedAndDecoded(t *testing.T) {
	wide := encoded(t, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), "[global]\nname = {{ é }}\n")
	p := newProject(t, map[string]string{"inventory": oneHost, "wide.ini": wide, "site.yml": tasks(`
    - copy: {src: wide.ini, dest: ./out}
    - debug: {msg: "{{ lookup('ini', 'name', file='wide.ini', encoding='utf-16') }}"}`)})
	p.play().exits(0).says("{{ é }}")
	if p.read("out") != wide {
		t.Errorf("the copy is %q", p.read("out"))
	}
}

func TestAnInventoryWithABOMIsRead(t *testing.T) {
	p := newProject(t, nil)
	for name, text := range map[string]string{"hosts": "[web]\r\nsolo\r\n", "joined.ini": "[db]\nother\n" + bom + "[web]\nsolo", "hosts.yml": "web: {hosts: {solo: }}", "hosts.toml": "[web.hosts.solo]"} {
		p.write(name, bom+text)
		p.run("inventory", "-i", name, "--graph").exits(0).says("@web:", "solo").omits("WARNING")
	}
}

func TestALimitFileIsReadAsItWasSaved(t *testing.T) {
	p := newProject(t, map[string]string{"inventory": "w1\nw2\nw3\n", "to do, again": bom + "w1\rw3\r", "empty": "\n"})
	p.run("adhoc", "-i", "inventory", "all", "--list-hosts", "-l", "@to do, again").exits(0).says("w1", "w3").omits("w2")
	p.run("adhoc", "-i", "inventory", "all", "--list-hosts", "-l", "@empty").exits(0).says("names no host", "w2")
}

func TestABOMIsNoPartOfAPassword(t *testing.T) {
	p := newProject(t, map[string]string{
		"marked": bom + "sesame\r\n", "plain": "sesame", "inventory": oneHost, "new.yml": "a: new\n",
		"clean.yml": sealed(t, "a: clean\n", "sesame"),
		// Ansible encrypts with the mark.
		"ansible.yml": sealed(t, "a: ansible\n", bom+"sesame"),
	})
	p.run("vault", "view", "clean.yml", "ansible.yml", "--vault-password-file", "marked").exits(0).says("a: clean", "a: ansible").omits("WARNING")
	p.run("vault", "view", "ansible.yml", "--vault-password-file", "plain").exits(1)
	p.run("vault", "encrypt", "new.yml", "--vault-password-file", "marked").exits(0).says("save the password file without the mark")
	p.run("vault", "view", "new.yml", "--vault-password-file", "plain").exits(0).says("a: new")

	p.write("bin/sudo", `#!/bin/sh
while [ "$1" != -p ]; do shift; done
printf %s "$2" >&2
read -r answer
echo "$answer" >"$0.answer"
exit 1
`)
	p.env = append(p.env, "ANSIBLE_BECOME_EXE="+filepath.Join(p.dir, "bin/sudo"))
	p.run("adhoc", "-i", "inventory", "all", "-m", "ping", "-b", "--become-user", "nobody", "--become-password-file", "marked")
	if answer := p.read("bin/sudo.answer"); answer != "sesame\n" {
		t.Errorf("sudo was given %q", answer)
	}
}
