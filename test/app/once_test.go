//go:build integration

package app_test

// The download has one path for both architectures, in a folder that each command makes anew.
const migratingStep = `- {shell: "echo by {{ inventory_hostname }} | tee -a {{ muster_app_root }}.migrations", run_once: true, register: migration}
- get_url: {url: "file://{{ inventory_dir }}/tool-{{ app.arch }}", dest: "{{ playbook_dir }}/tool"}
  run_once: true
  delegate_to: localhost
  become: false
- copy: {src: "{{ playbook_dir }}/tool", dest: "{{ muster_app_root }}.tool"}
- copy: {content: "{{ migration.stdout }}", dest: "{{ muster_app_root }}.seen"}
  when: migration is changed
`

// runOnce finishes a refresh that was killed on its first unit, and has then failed on its second.
func runOnce(d *desk) {
	root := d.root()
	d.publish("web", "debian@12", "amd64,arm64", "stable")
	d.run("muster app deploy web -i inventory", 0)
	d.write("tool-amd64", "for amd64")
	d.write("tool-arm64", "for arm64")
	d.write("probe/role/tasks/refresh.yml", migratingStep)
	d.run("muster app publish probe --release stable", 0)

	d.Sh(d.T, "h1", "touch "+root+".hold")
	d.Sh(d.T, "h2", "touch "+root+".fail")
	refresh := d.start("exec muster app refresh web -i inventory > output 2>&1")
	d.reaches("h1", "refresh")
	if err := refresh.Process.Kill(); err != nil {
		d.Fatal(err)
	}
	d.Sh(d.T, "h1", "rm "+root+".hold")
	for _, host := range []string{"h1", "h2", "h3"} {
		d.eventually(d.ShLine(host) + " flock -n " + root + "/web.lock true")
	}
	d.run("muster app refresh web -i inventory --serial 1", 2, "the refresh step failed on h2")
	d.Sh(d.T, "h1", "grep -q run_once "+root+"/web/unit.json; test $(stat -c %a "+root+"/web/unit.json) = 600")
	d.Sh(d.T, "h2", "rm "+root+".fail "+root+".seen")
	d.run("muster app refresh web -i inventory --serial 1", 0)
	for host, want := range map[string]string{"h1": "by h1 by h1 for amd64", "h2": "by h1 for amd64", "h3": "by h1 for arm64"} {
		got := d.Sh(d.T, host, "cd "+root+"; touch $PWD.migrations; cat $PWD.migrations $PWD.seen; echo; cat $PWD.tool; ! grep run_once web/unit.json")
		if squeezed(got) != want {
			d.Errorf("%s has %q, want %q", host, got, want)
		}
	}
}
