package commands

import "testing"

func TestActions(t *testing.T) {
	t.Parallel()
	p := newModel(t)
	const manifest = `config: {key: {type: string, default: hush-option, secret: true}}
actions:
  backup:
    description: Keeps a copy.
    params: {keep: {type: int}, phrase: {type: string, default: '', secret: true}, size: {type: string, default: '12'}}
    results: {path: {type: string}, bytes: {type: int}, whole: {type: boolean, default: true}}
  token: {results: {token: {type: string, secret: true}}}
  lazy: {results: {answer: {type: int}}}
`
	role := map[string]string{
		"tasks/actions/backup.yml": `
- assert: {that: [app.params.keep + 1 > 1, app.action == 'backup']}
- command: echo {{ app.params.phrase }} {{ app.config.key }}
- set_stats: {data: {path: "{{ inventory_hostname }}/{{ app.params.keep }}{% if app.params.keep == 4 %}{{ app.params.phrase }}{% endif %}", bytes: "{{ app.params.size }}"}}`,
		"tasks/actions/token.yml": `
- {command: "echo {{ 'made' }}-{{ 'up' }}", register: made}
- set_stats: {data: {token: "{{ made.stdout }}"}, per_host: true}`,
	}
	p.publish("db", manifest, role).exits(1).says("a step is missing", "actions/lazy.yml")
	role["tasks/actions/lazy.yml"] = "[]"
	p.publish("db", manifest, role).exits(0)
	p.app("info db").says("Action backup: Keeps a copy.", "keep", "required", "RESULT", "bytes")
	p.app("run db backup keep=1").exits(1).says("db is not deployed")
	p.app("deploy db --units 2 --config key=hush-given").exits(0)

	p.app("run db backup keep=3").exits(0).says("a     bytes   12", `a     path    "a/3"`, "a     whole   true").omits("[b]")
	p.app("run db backup keep=3 --all --json").exits(0).says(`"host": "a"`, `"bytes": 12,`, `"path": "a/3"`, `"host": "b"`, `"bytes": 12,`, `"path": "b/3"`)
	p.write("params.yml", "{keep: 4, phrase: hush-param}")
	p.app("run db backup --params-file params.yml --unit b -v").exits(0).says(`"b/4********"`).omits("hush-", "[a]")
	p.app("run db backup keep=1 phrase=hush-typed").exits(0)
	p.app("run db backup keep=1 size=987654 phrase=987654").exits(0).says(`bytes   "********"`)
	p.app("run db token -v").exits(0).says(`"made-up"`)
	p.historyOmits("hush-given", "hush-param", "hush-typed", "made-up")

	for line, want := range map[string]string{
		"bakup": "The actions are backup, lazy, token", "backup": "the parameter keep has no default", "backup keep=x": "keep is of type int",
		"backup kep=1": `no parameter "kep"`, "backup keep=1 --unit c": "db has no unit on c",
	} {
		p.app("run db " + line).exits(1).says(want).omits("PLAY")
	}
	p.app("run db backup 3").exits(5).says("NAME=VALUE")
	p.app("run db backup keep=1 --check").exits(0).says("backup  a  revision 1").omits("PLAY")
	p.app("run db backup keep=0 --all").exits(2).says("the action backup", "failed on a").omits("[b]")
	p.app("run db backup keep=1 size=big").exits(1).says("has run on a, but the result bytes is of type int")
	p.app("run db lazy").exits(1).says("the result answer", "set_stats")
	p.app("status db").exits(0).omits("failed")
}
