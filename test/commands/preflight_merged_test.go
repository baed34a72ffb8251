package commands

import (
	"encoding/json"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	. "muster/internal/artifact/imagetest"
)

// testdata/merged-downloads has the shapes of Kubespray's download role, for the hosts x86 and arm.
func TestAMirrorThatLacksOneFileOfAMergedList(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"hosts", "controller"} {
		for lacking, other := range map[string]string{"amd64": "arm64", "arm64": "amd64"} {
			o := newOrigin(t, map[string]string{"/hunter2/amd64/tool": "", "/hunter2/arm64/tool": "", "/hunter2/1.2.3/" + other + "/agent": ""})
			o.push("pause:1", "pause")
			p := newProject(t, nil)
			Must(0, os.CopyFS(p.dir, os.DirFS("testdata/merged-downloads")))
			args := []string{"preflight", "-i", "inventory", "site.yml", "-e", "web=" + o.URL + " reg=" + o.host + " download_on=" + mode}
			text := p.run(args...).exits(10).omits("hunter2", "(hidden)").
				says("error: missing: file "+o.URL+"/******** (agent_url)", "linux/"+lacking, "agent_version = 1.2.3", "cpu = "+lacking, "1 missing")

			var report struct {
				Artifacts []struct {
					Kind, Platform, Verdict string
					NamedBy                 string `json:"named_by"`
					Uses                    []struct {
						Possible any `json:"possible_after"`
					}
				}
			}
			output, _ := p.command(append(args, "--output=json")...).Output() // it exits with 10
			Must(0, json.Unmarshal(output, &report))
			var got []string
			for _, a := range report.Artifacts {
				if a.Uses[0].Possible == nil || a.Kind == "image" && a.Verdict == "found" {
					got = append(got, strings.Join([]string{a.Platform, a.Kind, a.NamedBy, a.Verdict}, " "))
				}
			}
			want := []string{"linux/" + lacking + " file agent_url missing", "linux/" + other + " file agent_url found"}
			for _, platform := range []string{"linux/amd64", "linux/arm64"} {
				want = append(want, platform+" file downloads.tool.url found", platform+" image  found")
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) || strings.Contains(string(output), "hunter2") {
				t.Errorf("%s, without %s: got %q in\n%s", mode, lacking, got, output)
			}
			if mode == "hosts" {
				text.omits("in a task of hosts that are")
			} else {
				text.says("url: from ansible_facts.architecture=x86_64", "url: from ansible_facts.architecture=aarch64",
					"localhost pulls 1 image for linux/"+runtime.GOARCH+", in a task of hosts that are linux/", "pause:1")
			}
		}
	}
}

func TestWhichPullsOfADelegateAreReported(t *testing.T) {
	t.Parallel()
	o := newOrigin(t, nil)
	o.push("app:1", "app")
	for task, reported := range map[string]bool{
		`{command: "docker pull {{ reg }}/app:1", delegate_to: x86}`:                                                             true,
		`{command: "docker pull --platform {{ ansible_facts.architecture }} {{ reg }}/app:1", delegate_to: x86, run_once: true}`: true,
		`{command: "docker pull --platform {{ ansible_facts.architecture }} {{ reg }}/app:1", delegate_to: x86}`:                 false,
		`{command: "docker pull --platform linux/amd64 {{ reg }}/app:1", delegate_to: x86}`:                                      false,
		`{command: "docker run {{ reg }}/app:1", delegate_to: x86}`:                                                              false,
		`{command: "docker pull {{ reg }}/app:1", run_once: true}`:                                                               false,
	} {
		p := o.project(t, "x86 ansible_connection=local\narm ansible_connection=local\n", tasks("  - "+task))
		Must(0, os.CopyFS(p.dir+"/facts", os.DirFS("testdata/merged-downloads/facts")))
		p.write("ansible.cfg", string(Must(os.ReadFile("testdata/merged-downloads/ansible.cfg"))))
		if got := p.run("preflight", "-i", "inventory", "site.yml"); reported {
			got.exits(11).says("linux/arm64", "app:1  (possible)", "x86 pulls 1 image for linux/amd64", "hosts:        arm")
		} else {
			got.exits(0)
		}
	}
}
