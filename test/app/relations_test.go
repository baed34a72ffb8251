//go:build integration

package app_test

// publishTier releases an application whose configure notes the addresses and words of the other side, and can be held.
func (d *desk) publishTier(name, endpoints, first string) {
	d.run("rm -rf tier; muster app init tier", 0)
	d.write("tier/app.yaml", "name: "+name+"\nbases: [debian@12]\narchitectures: [amd64]\nconfig: {word: {type: string, default: none}}\n"+endpoints)
	d.write("tier/role/tasks/configure.yml", first+`
- shell: |
    echo {{ app.name }} {% for unit in app.relations.sql %}{{ unit.address }} {{ unit.data.word | default('') }} {% endfor %} >> {{ muster_app_root }}.log
    while [ -e {{ muster_app_root }}.{{ app.name }}.hold ]; do sleep 0.1; done
`)
	d.run("muster app publish tier --release stable", 0)
}

// relatedKill kills a change of db while its second client follows it.
func relatedKill(d *desk) {
	h1, h2, hold := d.Vars(d.T, "h1")["ansible_host"], d.Vars(d.T, "h2")["ansible_host"], d.root()+".web.hold"
	d.env = append(d.env, "ANSIBLE_INVENTORY=amd64")
	d.publishTier("db", "provides: {sql: {interface: postgresql, data: {word: '{{ app.config.word }}'}}}", "")
	d.publishTier("web", "requires: {sql: {interface: postgresql}}", "")
	d.run("muster app deploy db --units 1 && muster app deploy web && muster app relate web db", 0)
	d.ran("h1", "db", "web", "db "+h1+" "+h2, "web "+h1+" none")
	d.ran("h2", "web", "web "+h1+" none")

	d.Sh(d.T, "h2", "touch "+hold)
	doomed := d.start("exec muster app config db word=new")
	d.reaches("h2", "new")
	d.run("muster app scale web 1", 1, "cannot lock web on h1: it is being changed by process")
	if err := doomed.Process.Kill(); err != nil {
		d.Fatal(err)
	}
	d.eventually("muster app status web | grep interrupted")
	d.Sh(d.T, "h2", "rm "+hold)
	d.run("muster app config db word=new && muster app status", 0, "h2 amd64 1 ready "+h2, "web:sql requires postgresql, related to db:sql")
	d.ran("h1", "db "+h1+" "+h2, "web "+h1+" new")
	d.ran("h2", "web "+h1+" new", "web "+h1+" new")

	// A step that loses its agent, as in a reboot, loses the locks of both applications, and both are taken again.
	d.publishTier("web", "requires: {sql: {interface: postgresql}}",
		"- {shell: '"+d.killLockHolder()+"', ignore_unreachable: true, ignore_errors: true}\n- wait_for_connection:")
	d.run("muster app refresh web && muster app unrelate web db && muster app remove db", 0, "The lock of web on h1 ended during its step")
	d.ran("h1", "web "+h1+" new", "web", "db")
}
