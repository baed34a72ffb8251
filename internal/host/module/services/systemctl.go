// Package services holds the modules that start, stop, enable and list services.
package services

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

// systemctl runs that program with a task's options.
type systemctl struct {
	host *module.Host
	argv []string
}

func newSystemctl(h *module.Host, options ...string) (systemctl, error) {
	path, err := h.LookPath("systemctl")
	return systemctl{h, append([]string{path}, options...)}, err
}

func (s systemctl) run(ctx context.Context, verb string, words ...string) (module.Outcome, error) {
	c := module.Command{Argv: slices.Concat(s.argv, []string{verb, "--"}, words)}
	c.Query = verb == "show" || verb == "is-enabled" || verb == "list-unit-files"
	if _, ok := s.host.LookupEnv("XDG_RUNTIME_DIR"); !ok {
		c.Env = []string{fmt.Sprintf("XDG_RUNTIME_DIR=/run/user/%d", os.Geteuid())}
	}
	return s.host.Run(ctx, c)
}

// maySettle is false for the states that are always acted on.
func maySettle(args *value.Dict) bool { return module.Lacks("state", "restarted", "reloaded")(args) }

// needSettled ends a call made ahead for a unit that is on its way from one state to another.
func (s systemctl) needSettled(properties map[string]string) error {
	if properties["Job"] == "" && slices.Contains([]string{"active", "inactive", "failed"}, properties["ActiveState"]) {
		return nil
	}
	return s.host.NotAhead("finds a unit that is changing its state")
}

// parseProperties reads `systemctl show`. Only the Exec properties, in braces, can span lines.
func parseProperties(output string) map[string]string {
	properties := map[string]string{}
	open := ""
	for line := range strings.SplitSeq(output, "\n") {
		name, content, ok := strings.Cut(line, "=")
		if open != "" {
			name, content = open, properties[open]+"\n"+line
		} else if !ok {
			continue
		}
		trimmed := strings.TrimSpace(content)
		if strings.HasPrefix(name, "Exec") && strings.HasPrefix(trimmed, "{") && !strings.HasSuffix(trimmed, "}") {
			properties[name], open = content, name
		} else {
			properties[name], open = trimmed, ""
		}
	}
	return properties
}

// enablement answers `systemctl is-enabled`. For a plainly enabled unit, its properties and its link
// already say so; systemd's own word is not enough, since it notices new links only on a reload.
func (s systemctl) enablement(ctx context.Context, unit string, properties map[string]string) (module.Outcome, error) {
	id := properties["Id"]
	if properties["UnitFileState"] == "enabled" && (id == unit || id == unit+".service") && !slices.Contains(s.argv, "--user") {
		target, _ := os.Readlink("/etc/systemd/system/" + id)
		for wanter := range strings.FieldsSeq(properties["WantedBy"]) {
			if target != os.DevNull && fileops.Exists("/etc/systemd/system/"+wanter+".wants/"+id) {
				return module.Outcome{Stdout: "enabled"}, nil
			}
		}
	}
	out, err := s.run(ctx, "is-enabled", unit)
	out.Stdout = strings.TrimSpace(out.Stdout)
	return out, err
}

func initScript(name string) string { return pypath.Join("/etc/init.d", name) }

// hasRunlevelLink looks for a System V link: kind is S to start and K to stop.
func hasRunlevelLink(kind, name string) bool {
	links, _ := filepath.Glob("/etc/rc?.d/" + kind + "??" + name)
	return links != nil
}

func missingService(name string) error {
	return fmt.Errorf("Could not find the requested service %s: host", name)
}
