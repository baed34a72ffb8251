package generated

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// features are what one project may use. Each seed draws its own, so that a few of them meet often.
type features struct {
	blocks, includes, roles, handlers, loops, failures, unreachable bool
	fatal, percentage, serial, once, force, clearing, ending        bool
	delegation, variables, tags, free                               bool
}

type generator struct {
	*rand.Rand
	features
	// endRole is false for a release that does not have it.
	endRole bool
	// onHosts adds the tasks that work on files.
	onHosts bool
	hosts   []string
	files   map[string]string
	// names counts what has been named, and budget the tasks that are left to write.
	names, budget int
	roleNames     []string
}

// New returns the project of a seed. A classic one keeps to what ansible-core 2.17 has.
func New(seed uint64, classic bool) Project {
	return (&generator{endRole: !classic}).project(seed)
}

// OnHosts returns a longer project whose tasks also read and write files, in the folders that the variables `own` and `shared` name.
func OnHosts(seed uint64) Project { return (&generator{endRole: true, onHosts: true}).project(seed) }

func (g *generator) project(seed uint64) Project {
	g.Rand, g.files = rand.New(rand.NewPCG(seed, 0)), map[string]string{}
	g.features = features{
		blocks: g.chance(80), includes: g.chance(35), roles: g.chance(30), handlers: g.chance(45), loops: g.chance(25),
		failures: g.chance(88), unreachable: g.chance(20), fatal: g.chance(30), percentage: g.chance(20), serial: g.chance(20),
		once: g.chance(30), force: g.chance(25), clearing: g.chance(30), ending: g.chance(25),
		delegation: g.chance(15), variables: g.chance(30), tags: g.chance(10), free: g.chance(6),
	}
	// Under the free strategy these depend on which host is quicker.
	if g.free {
		g.once, g.clearing, g.delegation = false, false, false
	}
	g.hosts = []string{"h1", "h2", "h3", "h4"}[:pick(g, 2, 2, 3, 3, 3, 3, 4)]
	g.writeInventory()
	if g.budget = 5 + g.IntN(7); g.onHosts {
		g.budget *= 3
	}
	plays := []entry{g.play()}
	if g.chance(20) {
		g.budget = 3
		plays = append(plays, g.play())
	}
	last := entry{fields: []string{"name: last", "hosts: all"}}
	last.nest("tasks", []entry{g.probe(scope{})})
	g.files["site.yml"] = render(append(plays, last), "")
	return Project{Files: g.files, Free: g.free}
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

func (g *generator) name(prefix string) string {
	g.names++
	return fmt.Sprint(prefix, g.names)
}

// definition gives one of the two variables that every probe shows a value that tells where it came from.
func (g *generator) definition(origin string) string {
	return fmt.Sprintf("{%s: %s}", pick(g, "v", "v", "w"), g.name(origin))
}

func (g *generator) mayDefine(path, origin string) {
	if g.variables && g.chance(35) {
		g.files[path] = g.definition(origin) + "\n"
	}
}

func (g *generator) writeInventory() {
	text := strings.Join(g.hosts, "\n") + "\n[inner]\nh1\n[outer]\nh2\n[outer:children]\ninner\n"
	if g.variables {
		for _, group := range []string{"all", "outer", "inner"} {
			if g.chance(30) {
				text += fmt.Sprintf("[%s:vars]\nv=inventory_%[1]s\n", group)
			}
			g.mayDefine("group_vars/"+group+".yml", group)
		}
		g.mayDefine("host_vars/"+pick(g, g.hosts...)+".yml", "host")
	}
	g.files["inventory"] = text
}

func (g *generator) play() entry {
	var play entry
	play.add("name: %s", g.name("p"))
	play.add("hosts: %s", pick(g, "all", "all", "all", "all", "all", "all", "all", "outer", "'all:!h1'"))
	for _, keyword := range []struct {
		wanted bool
		field  string
	}{
		{g.free, "strategy: free"},
		{g.fatal && g.chance(50), "any_errors_fatal: true"},
		{g.percentage, "max_fail_percentage: " + pick(g, "0", "30", "49", "50", "70")},
		{g.serial, "serial: " + pick(g, "1", "2", "2", "'50%'", "[1, 2]")},
		{g.force, "force_handlers: true"},
		{g.chance(5), "order: reverse_inventory"},
		{g.variables && g.chance(40), "vars: " + g.definition("play")},
	} {
		if keyword.wanted {
			play.add("%s", keyword.field)
		}
	}
	if g.variables && g.chance(25) {
		file := g.name("vars") + ".yml"
		g.files[file] = g.definition("file") + "\n"
		play.add("vars_files: [%s]", file)
	}
	var s scope
	var handlers []entry
	if g.handlers {
		handlers, s.topics = g.handlerList(s)
	}
	g.roleNames = nil
	if g.chance(15) {
		play.nest("pre_tasks", g.steps(s, 2))
	}
	if g.roles && g.chance(60) {
		roles := []entry{g.roleUse(s)}
		if g.chance(50) {
			roles = append(roles, g.roleUse(s))
		}
		play.nest("roles", roles)
	}
	tasks := g.steps(s, 3)
	for g.budget > 0 {
		tasks = append(tasks, g.step(s))
	}
	play.nest("tasks", tasks)
	if g.chance(20) {
		play.nest("post_tasks", g.steps(s, 2))
	}
	if handlers != nil {
		play.nest("handlers", handlers)
	}
	return play
}

// handlerList returns handlers, and the notifications that reach them.
func (g *generator) handlerList(s scope) (handlers []entry, topics []string) {
	for range 1 + g.IntN(3) {
		topics = append(topics, g.name("n"))
	}
	s.handler, s.depth = true, 1
	shared, listened := g.name("topic"), false
	for _, name := range topics {
		var h entry
		switch {
		case g.failures && g.chance(25):
			h = g.failure(s)
		case g.includes && g.chance(20):
			h = g.include(s)
		case g.chance(25):
			h = g.task("debug: {msg: changing}", "changed_when: true", "notify: "+pick(g, topics...))
		case g.chance(10):
			h = g.meta(s)
		default:
			h = g.probe(s)
		}
		h.fields[0] = "name: " + name
		if g.chance(25) {
			h.add("listen: %s", shared)
			listened = true
		}
		handlers = append(handlers, h)
	}
	if listened {
		topics = append(topics, shared)
	}
	return handlers, topics
}

// role returns a new role or one that is already written, which therefore cannot lead back to its user.
func (g *generator) role(s scope) string {
	if len(g.roleNames) > 0 && g.chance(45) {
		return pick(g, g.roleNames...)
	}
	name := g.name("r")
	dir := "roles/" + name
	s.role, s.depth = true, s.depth+1
	if g.handlers && g.chance(40) {
		var handlers []entry
		handlers, s.topics = g.handlerList(scope{})
		g.files[dir+"/handlers/main.yml"] = render(handlers, "")
	}
	meta := fmt.Sprintf("allow_duplicates: %t\n", g.chance(15))
	if s.depth < 3 && g.chance(25) {
		meta += "dependencies:\n" + render([]entry{g.roleUse(s)}, "  ")
	}
	g.files[dir+"/meta/main.yml"] = meta
	g.files[dir+"/tasks/main.yml"] = render(g.steps(s, 3), "")
	g.mayDefine(dir+"/defaults/main.yml", "default")
	g.mayDefine(dir+"/vars/main.yml", "rolevar")
	g.roleNames = append(g.roleNames, name)
	return name
}

func (g *generator) roleUse(s scope) entry {
	use := entry{fields: []string{"role: " + g.role(s)}}
	if g.variables && g.chance(25) {
		use.add("v: %s", g.name("param"))
	}
	g.inheritable(&use, s)
	return use
}
