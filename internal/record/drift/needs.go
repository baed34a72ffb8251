package drift

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/run/engine/executor"
)

// complaint is a way in which modules say that something is missing. Native and Python modules word these alike.
type complaint struct {
	kind module.ThingKind
	// pattern has a group for the name, unless that is only in the task's option.
	pattern *regexp.Regexp
	option  string
}

var complaints = sync.OnceValue(func() (all []complaint) {
	add := func(kind module.ThingKind, option string, patterns ...string) {
		for _, pattern := range patterns {
			pattern = strings.ReplaceAll(pattern, "NAME", `["']*([\w@.+\\-]*[\w+])["']*`)
			all = append(all, complaint{kind, regexp.MustCompile("(?i)" + pattern), option})
		}
	}
	add(module.Service, "", `find the requested service NAME`, `unit (?:file )?NAME (?:not found|could not be found|does not exist)`)
	add(module.User, "", `failed to look ?up user NAME`, `(?:unknown|invalid|no such) user:? NAME`, `\buser NAME (?:does not|doesn't) exist`,
		`\buser .NAME. unknown`, `getpwnam\(\): name not found: NAME`)
	add(module.User, "user", `user must exist`)
	add(module.Group, "", `failed to look ?up group NAME`, `(?:unknown|invalid|no such) group:? NAME`, `\bgroup NAME (?:does not|doesn't) exist`)
	add(module.Repository, "", `no package matching NAME`, `no package \S+ available`, `no available installation candidate`, `unable to locate package`,
		`no provider of \S+ found`, `no match for argument`)
	add(module.Program, "", `required executable NAME`, `unable to find any of NAME`, `required python library \(NAME`, `no module named NAME`,
		`neither of NAME nor`, `failed to find package NAME`, `(?:^|\s)NAME: (?:command )?not found`, `no such file or directory: b?'([\w.+-]+)'`)
	return all
})

var (
	missing = regexp.MustCompile(`(?i)(does not|doesn't|must) exist|not (be )?found|no such file|(could not|cannot|unable to) (find|locate|open|access)|` +
		`is absent|must be an existing|not appear to be a git`)
	inTheWay = regexp.MustCompile(`(?i)refusing to convert|already exists|is not empty|file exists`)
	// paths finds the absolute ones, but not those of URLs.
	paths = regexp.MustCompile(`(?:^|[\s'"(=])((?:/|~\w)[^\s'"(),:;]*[^\s'"(),:;.!])`)
)

// needs is what a failure says is missing. It is empty for a failure of any other kind.
type needs struct {
	things       []module.Thing
	onController bool
	// index says that a package is missing on a host that has never fetched an index of them.
	index bool
}

func needsOf(it *executor.Item, err error) needs {
	o := &it.Outcome
	result := o.Data
	if err != nil {
		result = module.FailedResult(err)
	}
	lines := []string{result.Text("msg") + ": " + cmp.Or(result.Text(module.CauseKey), o.Cause())}
	for failure := range result.List("failures").All() {
		lines = append(lines, value.Text(failure))
	}
	message := strings.Join(append(lines, cmp.Or(result.Text("stderr"), result.Text("module_stderr"))), "\n")
	n := needs{things: missingIn(message[:min(len(message), mostRead)], o.Args), onController: strings.Contains(message, "on the Ansible Controller")}
	n.index = len(n.things) == 1 && n.things[0].Kind == module.Repository && lacksIndex(it)
	return n
}

// lacksIndex asks the host, since apt has the same words for a package that exists nowhere. The other managers fetch their indexes in check mode too.
func lacksIndex(it *executor.Item) bool {
	target, err := it.Target()
	if err != nil {
		return false
	}
	session, err := it.Env.Pool.Session(it.Ctx, target)
	if err != nil {
		return false
	}
	out, err := session.Exec(it.Ctx, `cd /var/lib/apt/lists && set -- *Packages* && test "$1" = "*Packages*"`, nil)
	return err == nil && out.RC == 0
}

func missingIn(message string, args *value.Dict) []module.Thing {
	for _, c := range complaints() {
		if found := c.pattern.FindStringSubmatch(message); found != nil {
			return []module.Thing{{Kind: c.kind, Name: cmp.Or(args.Text(c.option), found[len(found)-1])}}
		}
	}
	if !missing.MatchString(message) {
		return module.Things(module.Gap, module.When(inTheWay.MatchString(message), cmp.Or(args.Text("dest"), args.Text("path")))...)
	}
	switch args.Text("database") {
	case "passwd", "shadow":
		return module.Things(module.User, args.Text("key"))
	case "group":
		return module.Things(module.Group, args.Text("key"))
	}
	message, _, _ = strings.Cut(message, "Searched in:")
	return missingPaths(message, args)
}

// mostRead is how much of a failure's text is searched.
const mostRead = 16 << 10

func missingPaths(message string, args *value.Dict) (things []module.Thing) {
	var given []string
	for _, v := range args.Fields() {
		if text, _ := value.AsString(v); strings.HasPrefix(text, "/") || strings.HasPrefix(text, "~") {
			given = append(given, text)
		}
	}
	for line := range strings.Lines(message) {
		if !missing.MatchString(line) {
			continue
		}
		for _, at := range paths.FindAllStringSubmatchIndex(line, -1) {
			need := module.Thing{Kind: module.File, Name: line[at[2]:at[3]]}
			// An argument shows where a path with spaces ends.
			for _, name := range given {
				if len(name) > len(need.Name) && strings.HasPrefix(line[at[2]:], name) {
					need.Name = name
				}
			}
			if !slices.Contains(given, need.Name) && temporary.MatchString(need.Name) {
				need.Kind = module.Folder
			}
			things = append(things, need)
		}
	}
	if things != nil {
		return things
	}
	// The path is a relative one, or else the message is about the task's source.
	options := fileuse.Paths(args.Text("src"), args.Text("path"), args.Text("chdir"), args.Text("dest"))
	if at := slices.IndexFunc(options, func(name string) bool { return strings.Contains(message, name) }); at >= 0 {
		return module.Things(module.File, options[at])
	}
	return module.Things(module.File, cmp.Or(args.Text("src"), args.Text("path"), args.Text("chdir")))
}

// temporary matches the file that a module writes before it renames it.
var temporary = regexp.MustCompile(`/(\.?(ansible_)?tmp|\.muster-)[^/]*$`)
