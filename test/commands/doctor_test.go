package commands

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
)

func TestDoctor(t *testing.T) {
	p := newProject(t, map[string]string{
		"inventory":                  "box ansible_ssh_executable=./trap\nwin ansible_connection=winrm\n",
		"trap":                       "#!/bin/sh\necho called >called\n",
		"library/tiny":               "#!/bin/sh\necho '{}'\n",
		"roles/app/tasks/main.yml":   "- include_tasks: '{{ ansible_os_family }}.yml'\n",
		"roles/app/tasks/Debian.yml": "- {file: {path: x, stat: touch}, sudo: true}\n- nosuch.things.thing:\n- file: {path: x, stat: touch}\n",
		"roles/app/templates/a.j2":   "{{ x | to_json }}\n{{ x | frobnicate }}\n",
		"site.yml":                   tasks("  - {ping: , when: r | succeeded}\n  - tiny:\n  - include_role: {name: app}"),
		"good.yml":                   tasks("  - ping:\n  - tiny:"),
	})
	var report struct {
		CanRun   bool `json:"can_run"`
		Findings []struct {
			Status, Kind string
			Places       []struct {
				File string
				Line int
			}
		}
	}
	if err := json.Unmarshal([]byte(p.run("doctor", "-i", "inventory", "site.yml", "--format=json").exits(1).output), &report); err != nil {
		t.Fatal(err)
	}
	var found []string
	for _, f := range report.Findings {
		found = append(found, fmt.Sprintf("%s %s %s:%d", f.Status, f.Kind, f.Places[0].File, f.Places[0].Line))
	}
	for _, want := range []string{
		"native module site.yml:4", "bridged module site.yml:5", "removed syntax site.yml:4", "removed syntax roles/app/tasks/Debian.yml:1",
		"unsupported module roles/app/tasks/Debian.yml:2", "unsupported option roles/app/tasks/Debian.yml:3", "unsupported connection inventory:2",
		"native filter roles/app/templates/a.j2:1", "unsupported filter roles/app/templates/a.j2:2",
	} {
		if !slices.Contains(found, want) {
			t.Errorf("no %q in %q", want, found)
		}
	}
	if report.CanRun || p.read("called") != "" {
		t.Errorf("can_run is %v, and ssh left %q", report.CanRun, p.read("called"))
	}
	p.run("doctor", "-i", "inventory", "-l", "box", "good.yml").exits(0).says("Native", "ansible.builtin.ping", "Bridged", "tiny", "can run")
}
