package pip

import (
	"archive/zip"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"muster/internal/host/module"
	"muster/internal/py/packaging"
)

// recording has the lock list what a task would fetch on a host that has nothing. pip downloads all of it once more,
// held to the versions that this host has, as far as the indexes still offer those.
type recording struct {
	*task
	// installed holds versions by project. held are the projects that pip has to take at those versions.
	installed map[string]string
	held      []string
}

func (t *task) record(ctx context.Context, pip []string) error {
	options, err := t.options()
	if err != nil {
		return err
	}
	listing, err := t.run(ctx, slices.Concat(pip, []string{"list", "--format=freeze"})...)
	if err != nil {
		return err
	}
	r := &recording{task: t, installed: versionsIn(listing.Stdout)}
	for name := range r.installed {
		r.held = append(r.held, name)
	}
	dir := t.supply.scratch
	argv := slices.Concat(pip, []string{"download", "--dest", dir + "/files", "--src", dir + "/files", "--constraint", dir + "/held.txt", "--find-links", dir},
		forDownload(options), t.supply.overrides)
	for {
		var constraints strings.Builder
		for _, name := range r.held {
			fmt.Fprintf(&constraints, "%s==%s\n", name, r.installed[name])
		}
		if err := os.WriteFile(dir+"/held.txt", []byte(constraints.String()), 0o600); err != nil {
			return err
		}
		out, err := t.start(ctx, argv, slices.Concat(t.supply.installOnly, t.supply.env()))
		if err == nil && out.RC == 0 && t.supply.checkouts != nil {
			_, err = t.supply.checkouts.offer(ctx, checkoutsIn(out.Stdout))
		}
		if err != nil || out.RC == 0 {
			return err
		}
		if again, err := r.giveWay(out); !again || err != nil {
			lines := strings.Split(strings.TrimSpace(out.Stderr), "\n")
			t.host.Warn("%s may lack some of this task's packages, since pip cannot download all that this host has: %s", t.supply.terms.Lock,
				strings.Join(append(lines[len(lines)-1:], t.supply.proxy.Failures()...), "; "))
			return err
		}
	}
}

// versionsIn reads what `pip list --format=freeze` prints.
func versionsIn(listing string) map[string]string {
	versions := map[string]string{}
	for line := range strings.Lines(listing) {
		name, version, _ := strings.Cut(strings.TrimSpace(line), "==")
		if _, valid := packaging.ParseVersion(version); valid {
			versions[packaging.Normalize(name)] = version
		}
	}
	return versions
}

// giveWay takes the least step that may get pip past a failure, and reports whether there was one.
func (r *recording) giveWay(failure module.Outcome) (bool, error) {
	var blamed []string
	for _, found := range regexp.MustCompile(`(?:\(constraint\)|No matching distribution found for) ([\w.-]+)`).FindAllStringSubmatch(failure.Stdout+failure.Stderr, -1) {
		blamed = append(blamed, packaging.Normalize(found[1]))
	}
	before := len(r.held)
	// A locked version outweighs an installed one, and then what the task asks for outweighs that.
	if r.held = slices.DeleteFunc(r.held, func(name string) bool { return slices.Contains(blamed, name) }); len(r.held) < before {
		return true, nil
	} else if isUnresolved(failure.Stderr) && r.supply.release(failure.Stderr) {
		return true, nil
	}
	name := cmp.Or(blamed...)
	if version := r.installed[name]; version != "" && r.supply.allAnswered() {
		delete(r.installed, name)
		return true, r.standIn(packaging.File{Name: name, Version: version, Tag: "py2.py3-none-any"})
	}
	r.held = nil
	return before > 0, nil
}

// standIn offers pip an empty wheel for a package that no index has. The host has it by other means, as another will.
func (r *recording) standIn(file packaging.File) error {
	var content bytes.Buffer
	archive, info := zip.NewWriter(&content), strings.TrimSuffix(file.String(), "-"+file.Tag+".whl")+".dist-info/"
	for name, text := range map[string]string{"METADATA": "Metadata-Version: 2.1\nName: " + file.Name + "\nVersion: " + file.Version + "\n", "WHEEL": "Wheel-Version: 1.0\n"} {
		member, err := archive.Create(info + name)
		if err != nil {
			return err
		}
		fmt.Fprint(member, text)
	}
	return errors.Join(archive.Close(), os.WriteFile(filepath.Join(r.supply.scratch, file.String()), content.Bytes(), 0o600))
}
