package find

import "testing"

const (
	composeUp = "\ncommand: docker compose up -d chdir=app"
	pod       = `{kind: Pod, spec: {containers: [{image: '{{ reg }}/a:1'}]}}`
)

func TestImagesOfCommands(t *testing.T) {
	expect(t, []findCase{
		{`command: docker run -d --name a -p 80:80 -e A=b --rm -it {{ reg }}/a:1 sh -c x`, "/a:1"},
		{`command: sudo podman container create --pull never {{ reg }}/a:1`, ""},
		{`shell: docker run {{ answer.stdout }} x`, "{{ ? }}: unknown until run"},
		{`shell: docker build -t {{ reg }}/a:1 . && docker run {{ reg }}/a:1`, "gap: command"},
	})
}

func TestComposeFilesThatEarlierTasksLeave(t *testing.T) {
	expect(t, []findCase{
		{`template: src=compose.j2 dest=app/compose.yml` + composeUp, "/one:latest"},
		{`template: src=compose.j2 dest=app/compose.yml` + "\n" + `copy: {content: "TAG=2", dest: app/.env}` + composeUp, "/one:2"},
		{`template: src=compose.j2 dest=app/compose.yml` + "\n" + `copy: {content: "TAG={{ answer.stdout }}", dest: app/.env}` + composeUp, "/one:{{ ? }}: unknown until run"},
		{`{template: src=compose.j2 dest=app/compose.yml, when: answer.rc == 0}` + composeUp, "/one:latest after ask"},
		{`template: src=compose.j2 dest=app/compose.yml` + "\nlineinfile: path=app/compose.yml line=x" + composeUp, "gap: images"},
		{`copy: src=app dest=.` + composeUp, "r.example/copied:1; gap: build"},
		{"file: path=app state=directory\ncopy: src=app/compose.yaml dest=app" + composeUp, "r.example/copied:1; gap: build"},
		{`command: docker-compose -f files/app/compose.yaml pull web`, "r.example/copied:1"},
		{`command: docker compose -f absent.yml up`, "gap: images"},
		{`shell: "mkdir x; cd x\ncat >c.yml <<END\nservices: {a: {image: '{{ reg }}/a:\\${T}'}}\nEND\nT=3 podman-compose -f c.yml up"`, "/a:3"},
		{`community.docker.docker_compose_v2: {project_name: p, definition: {services: {a: {image: "{{ reg }}/a:1", user: "{{ answer.stdout }}"}}}}`, "/a:1"},
		{`community.docker.docker_compose_v2: project_src=files/app services=web`, "r.example/copied:1"},
		{`community.docker.docker_compose_v2: project_src=files/app state=absent`, ""},
	})
}

func TestManifestsThatATaskApplies(t *testing.T) {
	expect(t, []findCase{
		{`{command: kubectl apply -f -, args: {stdin: "` + pod + `"}}`, "/a:1"},
		{`shell: "cat <<END | sudo k3s kubectl create -n x -f -\n` + pod + `\nEND"`, "/a:1"},
		{`copy: {content: "` + pod + ` # x", dest: m/deep/a.yaml}` + "\ncommand: kubectl apply -Rf m", "/a:1"},
		{`shell: helm template x | kubectl apply -f -`, "gap: images"},
		{`command: kubectl apply -k overlay`, "gap: command"},
		{`command: kubectl apply --dry-run=server -f m.yml`, ""},
		{`command: kubectl set image deploy/a a={{ reg }}/a:2`, "/a:2"},
		{`kubernetes.core.k8s: {definition: ` + pod + `}`, "/a:1"},
		{`kubernetes.core.k8s: {template: [{path: pod.j2}]}`, "/one:1"},
		{`kubernetes.core.k8s: {definition: "{{ answer.json }}"}`, "{{ ? }}: unknown until run"},
		{`kubernetes.core.k8s: {definition: {apiVersion: helm.cattle.io/v1, kind: HelmChart}}`, "gap: images"},
		{"template: src=pod.j2 dest=p.yml\ncontainers.podman.podman_play: kube_file=p.yml state=started", "/one:1"},
	})
}

func TestTheURLLookupIsFoundInAnyTemplate(t *testing.T) {
	expect(t, []findCase{
		{`set_fact: x="{{ lookup('url', web ~ '/a') }}"`, "/a"},
		{`{user: "name={{ x }}", vars: {x: "{{ lookup('ansible.builtin.url', web ~ '/a', errors='ignore') }}"}}`, "/a tolerated"},
		{`{debug: msg=x, with_url: "{{ web }}/a"}`, "/a"},
		{`{debug: {msg: "{{ q('url', web ~ '/a') }}"}, when: answer.rc == 0}`, "/a after ask"},
		{`{debug: {msg: "{{ q('url', web ~ '/a') }}"}, when: false}`, ""},
		{`debug: msg="{{ lookup('url', web ~ answer.stdout) }}"`, "{{ ? }}: unknown until run"},
		{`debug: msg="{{ lookup('url', web ~ '/a', force=true) }}"`, "/a unlockable"},
		{`template: src=motd.j2 dest=motd`, "/news"},
	})
}
