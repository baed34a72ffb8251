//go:build integration

package app_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"muster/test/testenv"
)

const (
	twoTierReadme = "../examples/two-tier/README.md"
	// Each password has one word at both ends, so that a search finds it however the middle was escaped.
	firstPassword  = "kumquat'1 \"$HOME\" \\ {{ 7 * 7 }} :x %s é;--kumquat"
	secondPassword = "kumquat''2\n\\q\n${x} kumquat\n"
	// anyPassword is a pattern that does not find itself among a host's processes.
	anyPassword = "'[k]umquat'"

	psql        = "cd /; runuser -u postgres -- psql --cluster 15/muster_database -At app -c "
	databaseLog = "/var/log/postgresql/postgresql-15-muster_database.log"
	firstNote   = "- This line comes from PostgreSQL.\n"
	bothNotes   = firstNote + "- This one came with revision 2.\n"
)

// twoTier is a copy of examples/two-tier. h1 has the database and h2 and h3 the web tier; h3 has no systemd.
type twoTier struct {
	*desk
	address map[string]string
}

// TestTwoTier follows the example's README. It has hosts of its own, since it installs packages on them.
func TestTwoTier(t *testing.T) {
	d := newTwoTier(t)
	readme := d.blocks(twoTierReadme, "console")
	deploy, scale, migrate, backUp, undoDrift, destroy := readme[0], readme[1], readme[2], readme[3], readme[4], readme[5]

	d.usePassword(firstPassword)
	d.follow(deploy)
	d.settled("Notes\n"+firstNote, "h2")
	d.Sh(t, "h1", psql+`"ALTER SYSTEM SET log_statement = 'all'" -c 'SELECT pg_reload_conf()'`)

	d.follow(scale)
	d.settled("Notes\n"+firstNote, "h2", "h3")
	if !d.logsIn("h3", firstPassword) || d.logsIn("h3", secondPassword) {
		t.Fatal("the database does not have the first password")
	}

	// One apply changes both applications.
	d.usePassword(secondPassword)
	d.run(`echo 'title = "Jottings"' >> terraform.tfvars; tofu plan -out rotation; tofu apply rotation`, 0, "0 added, 2 changed, 0 destroyed")
	d.settled("Jottings\n"+firstNote, "h2", "h3")
	if d.logsIn("h3", firstPassword) || !d.logsIn("h3", secondPassword) {
		t.Fatal("the database does not have the second password")
	}

	d.refreshes(migrate)
	d.backsUp(backUp)
	d.follow(undoDrift)
	d.settled("Jottings\n"+bothNotes, "h2", "h3")
	d.imports()
	d.hostsHidePasswords()

	d.run("sed -i /web_units/d terraform.tfvars; tofu apply", 0)
	d.settled("Jottings\n"+bothNotes, "h2")
	if d.logsIn("h3", secondPassword) {
		t.Fatal("the database still admits a host whose unit has gone")
	}

	d.follow(destroy)
	for host := range d.address {
		d.Sh(t, host, `test -z "$(ls -A /var/lib/muster/apps; ps -eo args | grep -e '[n]otes.py' -e '[b]in/postgres'; getent passwd muster-web)"`)
	}
	d.Sh(t, "h1", "pg_ctlcluster 15 muster_database start; "+psql+"'TABLE notes' | grep -q 'revision 2'; ls /var/backups/muster_database/*.dump")
	d.controllerHidesPasswords()
}

func newTwoTier(t *testing.T) twoTier {
	packages := testenv.PostgreSQL(t)
	d := twoTier{newLab(t, "2:systemd", "1").newDesk(t, "twotier"), map[string]string{}}
	mirror := &http.Server{Handler: http.FileServer(http.Dir(packages))}
	listener := d.Listen(t, 8000)
	go func() { _ = mirror.Serve(listener) }() // It ends with the test.
	t.Cleanup(func() { mirror.Close() })

	var ssh map[string]string
	for _, host := range []string{"h1", "h2", "h3"} {
		d.Sh(t, host, `echo 'deb [trusted=yes] http://controller:8000 ./' > /etc/apt/sources.list
			echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/lab
			[ `+host+` = h3 ] || systemctl is-system-running --wait || true`)
		ssh = d.Vars(t, host)
		d.address[host] = ssh["ansible_host"]
	}
	delete(ssh, "ansible_host")
	settings, err := json.Marshal(ssh)
	if err != nil {
		t.Fatal(err)
	}
	d.write("terraform.tfvars", strings.NewReplacer(
		"10.0.0.5", d.address["h1"], "10.0.0.6", d.address["h2"], "10.0.0.7", d.address["h3"], `{ ansible_user = "admin" }`, string(settings),
	).Replace(d.blocks(twoTierReadme, "hcl")[0]))
	d.run("cp -r examples/two-tier/. .; rm examples inventory amd64", 0)
	d.env = append(d.env, "MUSTER_CATALOG=./catalog", "TF_CLI_ARGS_apply=-auto-approve", "TF_CLI_ARGS_destroy=-auto-approve",
		"TF_LOG=debug", "TF_LOG_PROVIDER=trace", "TF_LOG_PATH="+d.dir+"/log")
	return d
}

func (d twoTier) usePassword(password string) { d.env = append(d.env, "TF_VAR_password="+password) }

// settled checks that exactly these hosts serve the page and are admitted to the database, and that a plan is empty.
func (d twoTier) settled(page string, hosts ...string) {
	d.Helper()
	if got := d.run("curl -s $(tofu output -raw urls)", 0); got != strings.Repeat(page, len(hosts)) {
		d.Fatalf("%v serve %q, want %q from each", hosts, got, page)
	}
	var want []string
	for _, host := range hosts {
		want = append(want, d.address[host]+"|255.255.255.255")
	}
	if got := d.Sh(d.T, "h1", psql+`"SELECT address, netmask FROM pg_hba_file_rules WHERE type <> 'local'"`); got != strings.Join(want, "\n") {
		d.Fatalf("the database admits %q, want %q", got, want)
	}
	d.run(plan, 0)
}

// logsIn tries a password from a web host.
func (d twoTier) logsIn(host, password string) bool {
	login := d.command(fmt.Sprintf(`%s python3 -c 'import psycopg2, sys; psycopg2.connect(host="%s", user="app", password=sys.stdin.read())'`,
		d.ShLine(host), d.address["h1"]))
	login.Stdin = strings.NewReader(password)
	return login.Run() == nil
}

// refreshes counts the migrator's runs in the database's log, since a second would change nothing.
func (d twoTier) refreshes(commands string) {
	d.Helper()
	d.Sh(d.T, "h1", ": > "+databaseLog)
	d.follow(commands)
	if runs := d.Sh(d.T, "h1", "grep -c 'CREATE TABLE IF NOT EXISTS migrations' "+databaseLog); runs != "1" {
		d.Fatalf("the migration ran %s times", runs)
	}
	d.settled("Jottings\n"+bothNotes, "h2", "h3")
}

func (d twoTier) backsUp(commands string) {
	d.Helper()
	d.follow(commands)
	d.Sh(d.T, "h1", "pg_restore -f - /var/backups/muster_database/*.dump | grep -q 'revision 2'")

	const backup = "muster app run database backup -i inventory.json "
	d.run(backup+"compression=high", 1, "compression")
	var printed struct {
		Units []struct {
			Results struct {
				Path  string
				Bytes int
			}
		}
	}
	if err := json.Unmarshal([]byte(d.run(backup+"schema_only=true --json 2>errors", 0)), &printed); err != nil || len(printed.Units) != 1 {
		d.Fatalf("%v: %+v", err, printed)
	}
	dump := printed.Units[0].Results
	if got, want := d.Sh(d.T, "h1", "stat -c '%s %a' "+dump.Path), fmt.Sprint(dump.Bytes, " 600"); got != want {
		d.Fatalf("the dump's size and mode are %s, want %s", got, want)
	}
	if sql := d.Sh(d.T, "h1", "pg_restore -f - "+dump.Path); !strings.Contains(sql, "CREATE TABLE public.notes") || strings.Contains(sql, "revision 2") {
		d.Fatalf("a dump of the schema has:\n%s", sql)
	}
}

// imports loses the state twice: for the README's import blocks, and for the command, which takes the model too.
func (d twoTier) imports() {
	d.Helper()
	const lastStep = "stat -c %y /var/lib/muster/apps/*/unit.json"
	before := d.Sh(d.T, "h1", lastStep) + d.Sh(d.T, "h2", lastStep)
	d.write("import.tf", d.blocks(twoTierReadme, "hcl")[1])
	d.run("mv terraform.tfstate lost.tfstate; tofu apply; rm import.tf", 0, "3 imported, 1 added, 0 changed")
	d.run(`model=$(jq -r '.resources[] | select(.type == "muster_model").instances[0].attributes.id' terraform.tfstate)
		tofu state rm muster_model.notes muster_application.{database,web} muster_integration.web_database
		tofu import muster_model.notes "$model"
		tofu import muster_application.database "$model:database"
		tofu import muster_application.web "$model:web"
		tofu import muster_integration.web_database "$model:database:sql:web:database"`, 0)
	d.settled("Jottings\n"+bothNotes, "h2", "h3")
	if after := d.Sh(d.T, "h1", lastStep) + d.Sh(d.T, "h2", lastStep); after != before {
		d.Fatalf("the units' records were written at\n%s\nand before the import at\n%s", after, before)
	}
}

// hostsHidePasswords searches the logs, and what any user of a host can read. The units' own copies show that the search works.
func (d twoTier) hostsHidePasswords() {
	d.Helper()
	const search = "grep -rlas -D skip " + anyPassword + " "
	const places = "/etc /home /run /tmp /var/backups /var/lib/muster /var/tmp /proc/[0-9]*/cmdline"
	for host := range d.address {
		d.Sh(d.T, host, search+"/var/lib/muster")
		if found := d.Sh(d.T, host, "cd /; "+search+"/var/log || true; runuser -u nobody -- "+search+places+" || true"); found != "" {
			d.Errorf("%s shows a password in %s", host, found)
		}
	}
}

// controllerHidesPasswords searches the states, their backups, the unpacked plans, the log, the catalog, the caches and the history.
func (d twoTier) controllerHidesPasswords() {
	d.Helper()
	d.run(`for plan in saved rotation; do python3 -m zipfile -e $plan $plan.files; tofu show -json $plan > $plan.json; done
		for run in $(muster runs list --limit 0 --format json | jq '.[].id'); do
			muster runs show $run --details >> shown; muster runs export $run -o $run.html
		done
		grep -q 'Write the settings' shown; grep -q ApplyResourceChange log; ls saved.files/tfplan terraform.tfstate.backup`, 0)
	d.run("grep -rla "+anyPassword+" . "+d.cache, 1)
}
