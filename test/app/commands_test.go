//go:build integration

package app_test

import (
	"strings"
)

// follow runs the commands of a console block in one shell. Each must print the lines that the block shows after it.
func (d *desk) follow(block string) {
	d.Helper()
	const marker = "@@@\n"
	var script string
	var shown []string
	for line := range strings.Lines(block) {
		if command, ok := strings.CutPrefix(line, "$ "); ok {
			script, shown = script+"echo "+marker+command, append(shown, "")
		} else {
			shown[len(shown)-1] += line
		}
	}
	for i, output := range strings.Split(d.run(script, 0), marker)[1:] {
		if !strings.Contains(output, shown[i]) {
			d.Errorf("the manual shows\n%s\nwhere the command prints\n%s", shown[i], output)
		}
	}
}

func walkThrough(d *desk) {
	d.env = append(d.env, "UNIT="+d.Vars(d.T, "h3")["ansible_host"])
	d.follow(strings.Join(d.blocks("applications.md", "console"), ""))
	d.Sh(d.T, "h3", "! id hello; test ! -e /etc/hello.json; test -z \"$(ls -A "+d.root()+")\"")
}

func rules(d *desk) {
	const armModel = " -i inventory -e muster_model_constraints=arch=arm64"
	d.publish("web", "debian@13,debian@12", "amd64,arm64", "stable")

	// Rules 1 and 2.
	d.run("muster app deploy web --base ubuntu@20.04"+armModel, 1, "does not support the base ubuntu@20.04; it supports debian@13, debian@12")
	d.run("muster app deploy web -i amd64 -e muster_model_base=debian@13", 3, "h1 runs debian@12, not debian@13")
	d.run("muster app deploy web --config key=opensesame --config 'word={{ 7*7 }}'"+armModel, 0, "base debian@12", "h1 is amd64, not arm64", `"app.config.key": "********"`)
	d.ran("h3", "install 1 arm64 {{ 7*7 }}")
	d.run("! grep -rl opensesame state", 0)

	// Rules 6 and 1.
	d.run("muster app scale web 2 --constraints arch=amd64"+armModel, 0)
	d.ran("h1", "install 1 amd64 {{ 7*7 }}")

	// Rules 3 and 5.
	d.publish("web", "debian@12", "amd64", "beta")
	d.publish("web", "debian@13", "amd64,arm64", "edge")
	d.run("muster app refresh web -i inventory --channel beta", 1, "h3 cannot have revision 2")
	d.run("muster app refresh web -i amd64 --channel edge", 1, "does not support the base debian@12")
	d.run("muster app refresh web -i amd64 --channel 2/stable", 1, "nothing in the channel 2/stable")
	d.run("muster app deploy web -i amd64 --base debian@13", 1, "its base cannot change")
	d.ran("h1")

	// Rule 4.
	d.run("muster app rename web site", 0)
	d.publish("site", "debian@12", "amd64", "stable")
	d.publish("web", "debian@12", "amd64", "stable")
	d.run("muster app deploy web -i amd64", 1, "is another application than the one that is deployed")
	d.run("MUSTER_CATALOG= muster app refresh web -i amd64 --reset word", 0, "revision 4 of site")
	d.ran("h1", "refresh 4 amd64 none")
	d.write("config.yml", "key: fromavault\n")
	d.run("echo password > pass; muster vault encrypt --vault-password-file pass config.yml", 0)
	d.run("muster app config web -i amd64 --config-file config.yml --vault-password-file pass", 0, `"app.config.key": "********"`)
	d.Sh(d.T, "h1", "grep -q fromavault "+d.root()+"/web/unit.json")
	d.run("muster app config web -i amd64", 0, "key string secret", `word string "none" (default)`)
}

// secrets rotates a key between a refresh and its rollback, with a step whose diff has the old and the new one.
func secrets(d *desk) {
	const flags = " -i amd64 --limit h1 --diff -e plain=hush-unused -e db_password=hush-extra --output json >> events"
	for range 2 {
		d.publish("web", "debian@12", "amd64", "edge")
		d.write("probe/role/tasks/configure.yml", `
- copy: {content: "value {{ app.config.key }}\n", dest: "{{ muster_app_root }}.conf"}
- debug: {msg: "with {{ db_password }} and {{ app.config.key }}"}
- {command: "false {{ db_password }} {{ app.config.key }}", ignore_errors: true}
- shell: cat {{ muster_app_root }}.conf /proc/[0-9]*/cmdline > {{ muster_app_root }}.seen || true
`)
		d.run("muster app publish probe --release stable", 0)
	}
	d.run("muster app deploy web --revision 2 --config key=hush-first"+flags, 0)
	d.run("muster app refresh web --config word=new"+flags, 0)
	d.run("muster app config web key=hush-rotated"+flags, 0)
	d.run("muster app refresh web --rollback --check -i amd64 --limit h1", 0, `config word "new" to "none"`, "revision 4 to 2")
	d.run("muster app refresh web --rollback"+flags, 0)
	if seen := d.Sh(d.T, "h1", "grep -ao 'hush-[a-z]*' "+d.root()+".seen"); seen != "hush-rotated" {
		d.Errorf("the unit's file and the host's processes have %q", seen)
	}
	d.run("for run in last last~1 last~2 last~3 last~4; do muster runs export $run -o $run.html; muster runs show $run --details >> shown; done", 0)
	d.run("! grep -rao 'hush-[a-z]*' state events shown *.html", 0)
}

// connections is rule 7. Every ssh that starts is noted, and so is its end.
func connections(d *desk) {
	// muster ends a connection that is idle with SIGTERM, which this script must outlive to note the end.
	d.write("ssh", "#!/bin/sh\ntrap : TERM\necho open >> ssh.log\nssh \"$@\"\nstatus=$?\necho closed $status >> ssh.log\n")
	d.run("chmod +x ssh; echo ansible_ssh_executable=$PWD/ssh >> amd64", 0)
	d.publish("web", "debian@12", "amd64", "stable")
	// The first login may find the agent absent, and have to send it.
	d.run("muster app status -i amd64", 0, "No application is deployed")
	const tally = "; sort ssh.log | uniq -c; echo end"
	d.run(": > ssh.log; muster app deploy web -i amd64 --config wrod=1 || muster app deploy web -i amd64 --channel a/b || true"+tally, 0, "no config option", "not a channel", "edge. end")
	d.run(": > ssh.log; muster app deploy web -i amd64"+tally, 0, "2 closed 0 2 open end")
	d.publish("web", "debian@12", "amd64", "stable")
	d.run(": > ssh.log; muster app refresh web -i amd64"+tally, 0, "2 closed 0 2 open end")
	d.ran("h2", "install 1 amd64 none", "refresh 2 amd64 none")

	d.run("sed -i 's/^# h3 .*/h3 ansible_host=127.0.0.1/' amd64", 0)
	d.run("muster app remove web -i amd64", 4, "cannot lock web on h3", "--limit")
	d.run("muster app status -i amd64", 4, "h2 amd64 2 ready", "cannot read the units on h3")
	d.ran("h2")
}

func killAndRace(d *desk) {
	hold, fail := d.root()+".hold", d.root()+".fail"
	d.publish("web", "debian@12", "amd64", "stable")

	d.Sh(d.T, "h2", "touch "+hold)
	first := d.start("exec muster app deploy web -i amd64")
	d.reaches("h2", "install")
	d.run("muster app deploy web -i amd64", 1, "cannot lock web on h1: it is being changed by process")
	d.run("muster app status -i amd64", 0, "h2 amd64 none running: install")
	d.Sh(d.T, "h2", "rm "+hold)
	if err := first.Wait(); err != nil {
		d.Fatal(err)
	}
	d.ran("h1", "install 1 amd64 none")

	d.publish("web", "debian@12", "amd64", "stable")
	d.Sh(d.T, "h2", "touch "+hold)
	doomed := d.start("exec muster app refresh web -i amd64")
	d.reaches("h2", "refresh")
	if err := doomed.Process.Kill(); err != nil {
		d.Fatal(err)
	}
	d.eventually("muster app status -i amd64 | grep interrupted")
	d.run("muster app status -i amd64", 0, "h1 amd64 2 ready", "h2 amd64 1 interrupted: refresh to revision 2")
	d.Sh(d.T, "h2", "mv "+hold+" "+fail)
	d.run("muster app refresh web -i amd64", 2, "the refresh step failed on h2", "--rollback")
	d.Sh(d.T, "h2", "rm "+fail)
	d.run("muster app refresh web -i amd64 && muster app status -i amd64", 0, "h2 amd64 2 ready")
	d.ran("h1", "refresh 2 amd64 none")

	d.Sh(d.T, "h1", `sed -i 's/"version": 2/"version": 3/' `+d.root()+"/web/unit.json")
	d.run("muster app remove web -i amd64", 1, "unit.json: the unit record has format version 3")
	d.ran("h1")
}
