package cmdline

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/host/module/command"
	"muster/internal/host/module/hook"
)

func describe(mentions []Mention) string {
	var lines []string
	for _, m := range mentions {
		words := []string{[]string{"download", "pull", "make", "load", "push", "unread", "compose", "apply", "interpret", "install", "clone"}[m.Verb], strings.ReplaceAll(m.Reference, Hole, "?"), m.Platform, m.Login}
		for i, set := range []bool{m.Insecure, m.Conditional, m.Tolerated} {
			if set {
				words = append(words, []string{"insecure", "conditional", "tolerated"}[i])
			}
		}
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.Join(lines, "; ")
}

func TestScript(t *testing.T) {
	for script, want := range map[string]string{
		"docker pull nginx:1": "pull nginx:1",
		"/usr/local/bin/nerdctl -n k8s.io pull --quiet r/a:1":                                         "pull r/a:1",
		"ctr -a /run/c.sock -n k8s.io images pull --plain-http r/a:1":                                 "pull r/a:1 insecure",
		"crictl pull --creds u:p r/a:1":                                                               "pull r/a:1 u:p",
		"sudo -E timeout 5 podman image pull --arch arm --variant v7 a":                               "pull a linux/arm/v7",
		"podman pull --tls-verify=false --platform linux/arm64 a b":                                   "pull a linux/arm64 insecure; pull b linux/arm64 insecure",
		"c=$(buildah from --name x docker://r/a:1)":                                                   "pull r/a:1",
		"buildah from scratch":                                                                        "",
		"echo docker pull a # docker pull b":                                                          "",
		"docker pull a || true":                                                                       "pull a tolerated",
		"docker pull a || { echo no; exit 1; }":                                                       "pull a",
		"docker inspect a || docker pull a":                                                           "pull a conditional",
		"[ -f x ] && exit 0\ndocker pull a":                                                           "pull a conditional",
		"if ! docker pull a; then docker pull b; fi":                                                  "pull a tolerated; pull b conditional",
		"T='1 2'; for t in $T; do docker pull \"a:${t}\"; done":                                       "pull a:1; pull a:2",
		"docker pull $REGISTRY/a:$(cat v)":                                                            "pull r.example/a:?",
		"V=1; if x; then V=2; fi; docker pull a:$V":                                                   "pull a:?",
		"bash -ec 'docker build -t a:1 -f F . && docker push a:1'":                                    "unread docker build; make a:1; push a:1",
		"docker tag a b; docker load -i x.tar":                                                        "make b; load",
		"curl -fsSLo /tmp/x -u u:p -k https://h/a\\&b":                                                "download https://h/a&b u:p insecure",
		"cd /tmp && curl -L 'https://h/a.tgz' | tar xz":                                               "download https://h/a.tgz",
		"curl -s -x http://proxy http://h/health":                                                     "download http://h/health tolerated",
		"curl -XPOST http://h/a; curl -d x http://h/a; curl -I http://h":                              "",
		"wget -nv -qO- --referer http://r http://h/a":                                                 "download http://h/a",
		"bash <(curl -s http://h/a); sh < <(wget -O- http://h/b)":                                     "download http://h/a; interpret; download http://h/b; interpret",
		"su - app -c 'wget http://h/a'; runuser -u app -- wget http://h/b":                            "download http://h/a; download http://h/b",
		"sudo bash <<END\nwget http://h/a\nEND\ncat >x <<END\nwget http://h/b\nEND":                   "download http://h/a",
		"V=$(wget -O- http://h/a) make; eval 'docker pull a'":                                         "download http://h/a; pull a",
		"ssh x curl -O http://h/a; flock l -c 'wget http://h/a'":                                      "unread ssh; unread flock",
		"apt-get install curl; echo curl http://h/a; command -v wget":                                 "install apt-get install",
		"sudo -E python3 -m pip install -r r.txt; dnf -y install ./a.rpm; npm ci --offline; apt list": "install pip install; install dnf install conditional",
		"wget --spider http://h/a":                                                                    "",
		"docker pull 'a":                                                                              "unread a script that is not in the language of sh",
		"sudo git clone -q git@h:r; git config remote.url http://h; git log":                          "clone git@h:r",
		"git clone --mirror h:r; git -c http.proxy=p clone h:r; git clone -b $V h:r":                  "unread git clone; unread git clone; unread git clone",
		"docker compose -f x up -d; docker compose ps; docker ps; docker run --pull=never a":          "compose docker compose up",
		"pip install x; pip install https://h/x.whl; echo http://h > conf; curl --version":            "install pip install; unread pip",
		"wget -i list; curl -o x h/a; helm install a b/c":                                             "unread wget; download http://h/a; unread helm install",
		"$TOOL pull a; $DIR/tool; cat list | xargs -n1 docker run":                                    "unread ?; pull ?",
	} {
		if got := describe(Script(script, []string{"REGISTRY=r.example"})); got != want {
			t.Errorf("%s\n got %q\nwant %q", script, got, want)
		}
	}
}

func TestWordsAreNotExpanded(t *testing.T) {
	if got := describe(Words([]string{"wget", "http://h/$a;b"})); got != "download http://h/$a;b" {
		t.Error(got)
	}
}

func TestNestedLoopsAreBounded(t *testing.T) {
	script := strings.Repeat("for i in 1 2 3 4 5 6 7 8; do ", 20) + "docker pull a:$i" + strings.Repeat("; done", 20)
	if found := len(Script(script, nil)); found == 0 || found > maxCommands {
		t.Errorf("%d mentions", found)
	}
}

// hooked returns a command with HOOK at each place that muster would serve, and the obstacles of the others.
func hooked(t *testing.T, line command.Line) string {
	t.Helper()
	var places []hook.Place
	var obstacles []string
	for _, m := range Of(line, nil) {
		if m.Obstacle != "" {
			obstacles = append(obstacles, "! "+m.Obstacle)
		} else if (m.Verb != Download || m.Saved) && m.Verb != Unread && m.Verb != Install && !slices.Contains(places, m.Place) {
			places = append(places, m.Place)
		}
	}
	words := line.Argv
	if words == nil {
		words = []string{line.Text}
	}
	words, err := hook.Insert(words, places, "HOOK")
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(append(words, obstacles...), " ")
}

func TestWhereHooksGo(t *testing.T) {
	for _, want := range []string{
		"A=b timeout 5 env C=d HOOK 0 /usr/bin/curl -O http://h/a && HOOK 1 sudo -Eu app wget http://h/b",
		"HOOK 0 curl -sL get.example.com | sudo -E HOOK 1 bash -s",
		`HOOK 1 sh -c "$(HOOK 0 wget -qO- http://h/a)"`,
		"HOOK 0 curl -o i.sh http://h/a; chmod +x i.sh; HOOK 1 ./i.sh",
		`sudo sh -c "echo curl; bash -c 'HOOK 0 curl -O http://h/é'; HOOK 1 curl -O http://h/b"`,
		"bash <<-'END'\n\techo $a\n\tHOOK 0 curl -O http://h/a\n\tEND",
		`C="curl -s"; for a in 1 2; do HOOK 0 $C -O http://h/$a; done`,
		"eval 'HOOK 0 docker pull a'; x=`HOOK 1 podman create b`",
		"cat list | xargs -I{} HOOK 0 docker pull {}",
		"V=$(HOOK 0 curl -s http://h/stable | tr -d v); HOOK 1 curl -O http://h/$V",
		"HOOK 0 curl -s http://h/a | sed s/a/b/ >f; HOOK 1 curl -s http://h/b | grep -v x | gpg --dearmor",
		"HOOK 0 curl -O http://h/a & wait",
		"curl -s http://h/health | grep ok; V=$(curl -s http://h/api | jq .v); curl -so /dev/null http://h",
		"sudo apt-get install curl docker.io; curl() { :; }; curl -O http://h/a",
		"curl -O http://h/a & ! the &, which may let it outlast its task",
		"su app -c 'curl -O http://h/a' ! the shell that another user runs it in",
		"C='curl -O http://h/a'; sh -c \"$C\" ! the variable that holds its command",
		"curl --cacert ca -O http://h/a; wget -x http://h/b ! curl's --cacert ! wget's -x",
		"podman --root /r pull a ! podman's --root",
	} {
		script, _, _ := strings.Cut(strings.NewReplacer("HOOK 0 ", "", "HOOK 1 ", "").Replace(want), " ! ")
		if got := hooked(t, command.Line{Text: script, Shell: true}); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
	argv := []string{"sudo", "sh", "-c", "curl -O http://h/a"}
	if got := hooked(t, command.Line{Argv: argv}); got != "sudo sh -c HOOK 0 curl -O http://h/a" {
		t.Error(got)
	}
}

func TestTheImageAmongTheOptionsOfRun(t *testing.T) {
	for script, want := range map[string]string{
		"docker run -dit --rm --name x -p80:80 -v a:b -e A --restart=always a:1 b -c":  "pull a:1",
		"docker -H unix:///s container create -w /w -u 0 --init --platform arm64 a":    "pull a arm64",
		"podman run --tls-verify=false --creds u:p -d=true --pod p a --platform x":     "pull a u:p insecure",
		"nerdctl -n k8s.io run --net host --entrypoint sh -- a":                        "pull a",
		"buildah from --pull --name w a; buildah from --pull-never b; buildah run w c": "pull a",
		"podman run --rootfs /r sh; docker run --help; docker exec a b":                "",
	} {
		if got := describe(Script(script, nil)); got != want {
			t.Errorf("%s\n got %q\nwant %q", script, got, want)
		}
	}
}

func FuzzAnyScriptHasItsHooksInPlace(f *testing.F) {
	for _, seed := range []string{
		"sudo -u a env X=1 xargs -I{} curl -o{} -- h/a | sh", "eval eval \"curl -O $a\"", "bash <<E\nkubectl apply -f - <<<x\nE", "X='eval $X curl'; eval $X",
		"docker compose -f a run --pull always", "su -c", "buildah from --pull=x", "cd; cat >a <<E\nE\npodman play kube a", "retry 3 timeout docker",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, script string) {
		hooked(t, command.Line{Text: script, Shell: true})
		for _, m := range Script(script, nil) {
			if m.Heard(m.Words); m.Written != "" {
				m.With("other")
			}
		}
	})
}
