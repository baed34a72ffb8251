package dnf

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"muster/internal/host/module/rpm"
)

// listed is a package with the repository that has it.
type listed struct {
	rpm.Package
	repo string
}

const installedRepo = "@System"

type packageResult struct {
	Name     string `key:"name"`
	Arch     string `key:"arch"`
	Epoch    string `key:"epoch"`
	Release  string `key:"release"`
	Version  string `key:"version"`
	Repo     string `key:"repo"`
	ENVRA    string `key:"envra"`
	NEVRA    string `key:"nevra"`
	YumState string `key:"yumstate"`
}

type repoResult struct {
	ID    string `key:"repoid"`
	State string `key:"state"`
}

func (t *task) list(ctx context.Context) (err error) {
	if t.five {
		t.report.RC = new(0)
	}
	var installed []rpm.Package
	var offers []listed
	switch t.List {
	case "repos", "repositories":
		repos := []repoResult{}
		if t.five {
			repos = append(repos, repoResult{installedRepo, "enabled"})
		}
		for _, r := range t.config.enabled() {
			repos = append(repos, repoResult{r.id, "enabled"})
		}
		t.report.Results = repos
		return nil
	case "installed":
		installed = t.installed
	case "updates", "upgrades":
		offers, err = t.query(ctx, "--upgrades")
	case "available":
		offers, err = t.query(ctx, "--available")
	default:
		installed, offers, err = t.search(ctx, t.List)
	}
	results := []packageResult{}
	for _, p := range installed {
		results = append(results, t.resultOf(listed{p, installedRepo}))
	}
	for _, offer := range offers {
		results = append(results, t.resultOf(offer))
	}
	t.report.Results = results
	return err
}

// search goes by name, and else by what packages provide.
func (t *task) search(ctx context.Context, spec string) (installed []rpm.Package, offers []listed, err error) {
	if spec[0] == '-' {
		return nil, nil, nil
	}
	installed, _ = rpm.Select(t.installed, spec)
	if offers, err = t.query(ctx, "--available", spec); err != nil || installed != nil || offers != nil && spec[0] != '/' {
		return installed, offers, err
	}
	if installed, err = t.providers(ctx, spec); err != nil || offers != nil {
		return installed, offers, err
	}
	offers, err = t.query(ctx, "--available", "--whatprovides="+spec)
	return installed, offers, err
}

func (t *task) resultOf(p listed) packageResult {
	full, state := fmt.Sprintf("%s:%s-%s-%s.%s", p.EpochOrZero(), p.Name, p.Version, p.Release, p.Arch), "available"
	if t.five {
		full = p.String()
	}
	if p.repo == installedRepo {
		state = "installed"
	}
	return packageResult{p.Name, p.Arch, p.EpochOrZero(), p.Release, p.Version, p.repo, full, full, state}
}

// query runs `dnf repoquery`, which refreshes the cache if that is due.
func (t *task) query(ctx context.Context, selection ...string) (found []listed, err error) {
	const mark = "package"
	format := mark + " %{name} %{arch} %{epoch} %{version} %{release} %{repoid}\n"
	out, err := t.dnf(ctx, slices.Concat([]string{"--assumeyes", "repoquery", "--queryformat", format}, selection)...)
	if err == nil && out.RC != 0 {
		err = t.explain(out, nil)
	}
	for line := range strings.Lines(out.Stdout) {
		if f := strings.Fields(line); len(f) == 7 && f[0] == mark {
			found = append(found, listed{rpm.Package{Name: f[1], Arch: f[2], EVR: rpm.EVR{Epoch: f[3], Version: f[4], Release: f[5]}}, f[6]})
		}
	}
	return found, err
}
