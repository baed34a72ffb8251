//go:build integration

package tls_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"muster/test/testenv"
)

// TestServerThatOnlyOpenSSLSpeaksTo runs playbooks against a server with no key exchange but DHE.
func TestServerThatOnlyOpenSSLSpeaksTo(t *testing.T) {
	s := site{
		subject: "/CN=localhost", key: rsa2048, server: "-tls1_2 -cipher DHE-RSA-AES256-GCM-SHA384",
		then: "mkdir hashed; cp root.pem hashed; openssl rehash hashed; echo content >file.txt; tar -cf files.tar file.txt; echo ssh-ed25519 AAAA remote >keys.txt",
	}
	dir := s.build(t)
	address := strings.Replace(s.serve(t, dir, "-WWW -accept 127.0.0.1:0"), "127.0.0.1", "https://localhost", 1)
	modern := strings.Replace(site{}.serve(t, dir, "-WWW -accept 127.0.0.1:0"), "127.0.0.1", "https://localhost", 1)
	var posts atomic.Int32
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
		}
		http.Redirect(w, r, address+r.URL.Path, http.StatusSeeOther)
	}))
	defer front.Close()

	withAnsible := "MUSTER_ANSIBLE_PYTHON=" + filepath.Join(testenv.Ansible(t), "python")
	const download = `- get_url: {url: "{{ server }}/file.txt", dest: ./copy}`
	for name, c := range map[string]struct {
		command, env, tasks string
		fails               bool
		says                string
	}{
		"modules and lookups": {env: withAnsible, tasks: download + `
- get_url: {url: "{{ front }}/file.txt", dest: ./redirected}
- uri: {url: "{{ server }}/file.txt", dest: ./saved, status_code: [200, -1]}
- {uri: {url: "{{ server }}/file.txt", dest: ./later}, async: 300, poll: 1}
- unarchive: {src: "{{ server }}/files.tar", dest: "{{ playbook_dir }}", remote_src: true}
- ansible.posix.authorized_key: {key: "{{ server }}/keys.txt", user: "{{ lookup('pipe', 'id -un') }}", path: "{{ playbook_dir }}/keys", manage_dir: false}
- assert:
    that:
      - query('file', 'copy', 'redirected', 'saved', 'later', 'file.txt') == ['content'] * 5
      - lookup('file', 'keys') == lookup('url', server + '/keys.txt')`},
		"controller":               {command: "playbook --fetch-via=controller", env: withAnsible, tasks: download + "\n- slurp: {src: copy}", says: "Each host fetches for itself"},
		"a server that needs none": {tasks: `- {uri: {url: "` + modern + `/file.txt"}, environment: {SSL_CERT_FILE: /dev/null, SSL_CERT_DIR: "` + dir + `/hashed"}}`},
		"no Ansible":               {tasks: download, fails: true, says: "only with ansible-core on the controller"},
		"redirected POST":          {env: withAnsible, tasks: `- uri: {url: "{{ front }}/file.txt", method: POST, follow_redirects: all}`, fails: true, says: "is not sent again"},
		"preflight":                {command: "preflight --fetch-via=controller", tasks: download, fails: true, says: "cannot verify (not supported)"},
		"lock":                     {command: "lock --fetch-via=controller", tasks: download, fails: true, says: "only a host can ask"},
	} {
		t.Run(name, func(t *testing.T) {
			work := t.TempDir()
			testenv.WriteFile(t, work+"/site.yml", "- hosts: localhost\n  gather_facts: false\n  tasks:"+strings.ReplaceAll("\n"+c.tasks, "\n", "\n    "))
			if c.command == "" {
				c.command = "playbook"
			}
			cmd := exec.Command(testenv.Muster(t), append(strings.Fields(c.command), "site.yml", "-e", "server="+address+" front="+front.URL)...)
			cmd.Dir, cmd.Env = work, append(strings.Fields(c.env), "PATH=/usr/bin:/bin", "HOME="+work, "SSL_CERT_FILE="+dir+"/root.pem", "TMPDIR="+os.TempDir())
			output, err := cmd.CombinedOutput()
			if (err != nil) != c.fails || !strings.Contains(string(output), c.says) {
				t.Errorf("%v; want %q in\n%s", err, c.says, output)
			}
		})
	}
	if posts.Load() != 1 {
		t.Errorf("the POST was sent %d times", posts.Load())
	}
}
