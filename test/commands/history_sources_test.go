package commands

import (
	"archive/tar"
	"bytes"
	"crypto/sha1"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"muster/internal/record/history"
)

func tarOf(text string) string {
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	_ = w.WriteHeader(&tar.Header{Name: "member", Mode: 0o600, Size: int64(len(text))})
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return archive.String()
}

// differing names the sources that differ between the last two runs, or may.
func (p *project) differing() (names []string) {
	p.t.Helper()
	var c history.Comparison
	if err := json.Unmarshal([]byte(p.run("runs", "diff", "--format=json").output), &c); err != nil {
		p.t.Fatal(err)
	}
	for _, d := range c.Sources {
		names = append(names, d.Name)
	}
	for _, name := range c.Unknown {
		names = append(names, "unknown "+name)
	}
	return names
}

func TestAComparisonCoversEveryFileThatARunUses(t *testing.T) {
	t.Parallel()
	p := recordedProject(t, map[string]string{"password": "sesame", "out/keep": "", "site.yml": `
- hosts: all
  gather_facts: false
  vars_files: [vault.yml, inline.yml]
  tasks:
    - {script: script.sh}
    - check_mode: true
      block:
        - copy: {src: plain, dest: ./out/a}
        - copy: {src: vaulted, dest: ./out/b}
        - copy: {src: tree/, dest: ./out/c}
        - copy: {src: many, dest: ./out/d}
        - {name: Keys, copy: {src: "{{ 'kram' | reverse }}-hidden-", dest: ./out/e}, no_log: true}
        - template: {src: masked.j2, dest: ./out/f}
        - set_fact: {a: "{{ lookup('file', 'looked-up') | length }}", b: "{{ lookup('password', 'generated') | length }}"}
    - {unarchive: {src: archive.tar, dest: ./out, creates: "{{ playbook_dir }}/out/keep"}}
    - {assemble: {src: parts, dest: ./out/g, remote_src: false}, changed_when: false}
`})
	for i := range 101 {
		p.write(fmt.Sprint("many/", i), "same")
	}
	version := func(word string) {
		for _, name := range []string{"plain", "vaulted", "tree/inner/file", "many/7", "mark-hidden-", "looked-up", "generated", "parts/one"} {
			p.write(name, "a pin of "+word)
		}
		p.write("script.sh", "#!/bin/sh\n# "+word)
		p.write("hosts.sh", "#!/bin/sh\necho '{\"_meta\": {\"hostvars\": {}}}' # "+word)
		p.write("ansible.cfg", "# "+word)
		p.write("archive.tar", tarOf(word))
		p.write("masked.j2", "db_password = literal-"+word)
		p.write("vault.yml", "pin: "+word)
		p.run("vault", "encrypt", "--vault-password-file=password", "vault.yml", "vaulted").exits(0)
		p.run("vault", "encrypt_string", "--vault-password-file=password", "--name=other", "--output=inline.yml", word).exits(0)
	}
	play := func() { p.play("--vault-password-file=password", "-i", "hosts.sh").exits(0) }
	version("one")
	play()
	play()
	p.run("runs", "diff").says("No differences")
	version("two")
	play()
	want := []string{"ansible.cfg", "archive.tar", "generated", "hosts.sh", "inline.yml", "looked-up", "many/", "masked.j2", "parts/one", "plain",
		"script.sh", "site.yml (what 'Keys' sent)", "tree/", "tree/inner/file", "vault.yml", "vaulted"}
	if got := p.differing(); !slices.Equal(got, want) {
		t.Errorf("these differ: %q", got)
	}
	p.keeps("")
	sum := sha1.Sum([]byte("a pin of two"))
	if strings.Contains(p.historyBytes(), hex.EncodeToString(sum[:8])) {
		t.Error("the history holds a plain hash of a file")
	}
}

func TestALargeFileThatIsNotReadIsNeverTakenForTheSame(t *testing.T) {
	t.Parallel()
	p := recordedProject(t, map[string]string{"site.yml": tasks(`    - unarchive: {src: large.tar, dest: ., creates: "{{ playbook_dir }}"}`)})
	for _, step := range []struct {
		size int64
		want []string
	}{{20 << 20, nil}, {0, nil}, {20 << 20, []string{"unknown large.tar"}}, {21 << 20, []string{"large.tar"}}} {
		if step.size > 0 {
			p.write("large.tar", "")
			if err := os.Truncate(filepath.Join(p.dir, "large.tar"), step.size); err != nil {
				t.Fatal(err)
			}
		}
		if p.play().exits(0); p.shown("last~1").Run.ID > 0 && !slices.Equal(p.differing(), step.want) {
			t.Errorf("at %d bytes, these differ: %q", step.size, p.differing())
		}
	}
}

func TestFactsAddUp(t *testing.T) {
	t.Parallel()
	for _, kept := range []string{"shown", "full"} {
		p := recordedProject(t, nil)
		p.env = append(p.env, "MUSTER_HISTORY_RESULTS="+kept)
		for _, list := range []string{
			"    - setup: {gather_subset: min}\n    - setup: {filter: ansible_system}",
			"    - set_fact: {cacheable: true, list: {a: 1}}\n    - set_fact: {cacheable: true, list: {b: null}}",
			"    - setup: {filter: ansible_kernel}",
		} {
			p.write("site.yml", tasks(list))
			p.play().exits(0)
		}
		store, err := history.Open(filepath.Join(p.dir, "history"))
		if err != nil {
			t.Fatal(err)
		}
		defer store.Close()
		for run := range int64(3) {
			facts, err := store.Facts("solo", run+1)
			if err != nil || !bytes.Contains(facts.Data, []byte(`"ansible_architecture"`)) ||
				bytes.Contains(facts.Data, []byte(`"list":{"b":null}`)) != (kept == "full" && run > 0) {
				t.Fatalf("%s, as of run %d: %s, %v", kept, run+1, facts.Data, err)
			}
			if run == 2 && (facts.Run != 3 || slices.Contains(facts.Earlier[len(facts.Earlier)-1].Names, "ansible_kernel")) {
				t.Errorf("%s: the facts are of run %d and %+v", kept, facts.Run, facts.Earlier)
			}
		}
	}
}
