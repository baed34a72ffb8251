package engine_test

import (
	"slices"
	"strings"
	"testing"

	"muster/internal/run/engine"
)

// addressesOn runs a playbook, and returns the address of each result that h2 has.
func addressesOn(t *testing.T, site string, change func(*engine.Options)) []string {
	p := project(t, site, map[string]string{"i.yml": `[{name: a, OK}]`})
	change(&p.Options)
	if _, err := p.Run(engine.New(p.Options)); err != nil {
		t.Fatal(err)
	}
	var addresses []string
	for _, r := range p.Events.Results {
		if r.Host == "h2" {
			addresses = append(addresses, r.Task.Address.On("h2"))
		}
	}
	return addresses
}

const addressed = `
	- name: web
	  hosts: HOSTS
	  KEYWORD
	  tasks:
	    - {name: new, OK, tags: never}
	    - {name: 'a {{ 1000 | random }}', CHANGE, notify: x}
	    - block: [{name: b, OK}, {name: b, OK}]
	    - meta: flush_handlers
	    - {name: i, include_tasks: i.yml, loop: "{{ ['h2', inventory_hostname, 'h1'] | unique }}"}
	    - {name: c, CHANGE, notify: x}
	  handlers: [{name: x, OK}]
	- {name: web, hosts: h2, tasks: [{OK}]}`

func TestAddressesAgreeBetweenRuns(t *testing.T) {
	want := []string{
		`"web"/"a {{ 1000 | random }}"`, `"web"/"b"`, `"web"/"b"#2`, `"web"/"meta"/"x"`, `"web"/"i"`,
		`"web"/"i"/<"i.yml">[0]/"a"`, `"web"/"i"/<"i.yml">[1]/"a"`, `"web"/"c"`, `"web"/""#2/"x"`, `"web"#2/"debug"`,
	}
	for _, c := range []struct{ hosts, keyword string }{
		{"all", ""}, {"h2", ""}, {"h3:h2", ""}, {"all", "serial: 1"}, {"all", "strategy: free"}, {"all", "force_handlers: true"},
	} {
		site := strings.NewReplacer("HOSTS", c.hosts, "KEYWORD", c.keyword).Replace(addressed)
		if got := addressesOn(t, site, func(*engine.Options) {}); !slices.Equal(got, want) {
			t.Errorf("%v: got\n%s", c, strings.Join(got, "\n"))
		}
		more := addressesOn(t, site, func(o *engine.Options) { o.Tags.Only = []string{"all", "never"} })
		if !slices.Equal(more, append([]string{`"web"/"new"`}, want...)) {
			t.Errorf("%v, with one more task: got\n%s", c, strings.Join(more, "\n"))
		}
	}
}
