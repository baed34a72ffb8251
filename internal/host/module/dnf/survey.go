package dnf

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/rpm"
)

// surveyOptions are the depot.Wanted's.
type surveyOptions struct {
	EnableRepo, DisableRepo, Exclude                   []string
	DisableExcludes, ConfFile, ReleaseVer, InstallRoot string
	SSLVerify                                          bool
	// Optional says that the task passes over a package that is not there.
	Optional bool
}

func (a commonArgs) wanted() []module.Artifact {
	names := splitCommas(a.Names)
	wanted := depot.Wanted{Manager: Manager, Latest: a.State == "latest" || a.DownloadOnly, Refresh: a.UpdateCache}
	wanted.Specs = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return name == "*" || isFile(name) })
	if len(wanted.Specs) == 0 && !a.UpdateCache && !slices.Contains(names, "*") {
		return nil
	}
	wanted.Options, _ = json.Marshal(surveyOptions{ // it holds only text
		splitCommas(a.EnableRepo), splitCommas(a.DisableRepo), splitCommas(a.Exclude),
		a.DisableExcludes, a.ConfFile, a.ReleaseVer, a.InstallRoot, a.SSLVerify, a.SkipBroken || a.UpdateOnly,
	})
	return []module.Artifact{wanted}
}

// Surveyor looks for packages before a run.
func Surveyor(memory Memory) *module.Module {
	return depot.Surveyor(Manager, func(ctx context.Context, h *module.Host, asked depot.Survey) (found depot.Findings, err error) {
		s := &surveyor{host: h, memory: memory}
		defer func() { s.supply.close() }()
		for _, call := range asked.Calls {
			findings := call.Blank()
			t, err := s.taskFor(ctx, call)
			if err == nil {
				t.findInstalled(ctx, call, findings)
				found.Likeness = depot.LikenessOf(found.Likeness, t.config.repos, t.config.variables, t.five, module.When(s.supply.terms.Held, depot.LikenessOf(t.installed)))
			}
			if err == nil && !asked.Quick && slices.ContainsFunc(findings, func(f depot.Finding) bool { return f.State == "" }) {
				err = s.look(ctx, t, call, findings)
			}
			if err != nil {
				depot.Settle(findings, depot.Finding{State: depot.Unverified, Detail: describe(err)})
			}
			found.Calls = append(found.Calls, findings)
		}
		return found, nil
	})
}

// surveyor gives dnf a cache in a temporary folder.
type surveyor struct {
	host   *module.Host
	memory Memory
	supply *supply
}

func (s *surveyor) taskFor(ctx context.Context, call depot.Call) (*task, error) {
	var o surveyOptions
	if err := json.Unmarshal(call.Options, &o); err != nil {
		return nil, err
	}
	t := &task{host: s.host, memory: s.memory, five: true, commonArgs: commonArgs{
		EnableRepo: o.EnableRepo, DisableRepo: o.DisableRepo, Exclude: o.Exclude, DisableExcludes: o.DisableExcludes, ConfFile: o.ConfFile,
		ReleaseVer: o.ReleaseVer, InstallRoot: cmp.Or(o.InstallRoot, "/"), SSLVerify: o.SSLVerify, SkipBroken: o.Optional, AllowErasing: true,
	}}
	if t.program = t.findProgram(); t.program == "" {
		t.five = false
		t.program = t.findProgram()
	}
	switch {
	case t.program == "":
		return nil, errors.New("the host has no dnf")
	case t.InstallRoot != "/":
		return nil, errors.New("muster does not look below an installroot before the run")
	}
	if err := t.readHost(ctx); err != nil || s.supply != nil {
		return t, err
	}
	client, err := depot.Open(ctx, s.host)
	if err != nil {
		return nil, err
	}
	made, err := t.newSupply(ctx, client)
	if err == nil {
		made.folder, err = depot.TemporaryFolder(client)
	}
	if err == nil {
		s.supply, made.surveys = made, true
	}
	return t, err
}

func (t *task) findInstalled(ctx context.Context, call depot.Call, findings []depot.Finding) {
	for i := range findings {
		findings[i].Local = len(call.Added) == 0 && t.config.isLocal()
	}
	for i, spec := range call.Specs {
		found, _ := rpm.Select(t.installed, spec)
		if found == nil {
			found = t.meeting(ctx, t.installed, spec)
		}
		if found != nil && !call.Latest && !rpm.IsPattern(spec) {
			findings[i] = depot.Finding{State: depot.Installed, Detail: "the host has " + found[0].String(), Local: true}
		}
	}
}

func (c *config) isLocal() bool {
	return len(c.enabled()) > 0 && !slices.ContainsFunc(c.enabled(), func(r repository) bool { return !strings.HasPrefix(addressOf(r), "file:") })
}

// look settles the findings that are open.
func (s *surveyor) look(ctx context.Context, t *task, call depot.Call, findings []depot.Finding) error {
	if os.Geteuid() != 0 {
		return errors.New("dnf answers only root")
	}
	for _, added := range parseAdded(call.Added, t.config.expand) {
		added.enabled = t.enables(added)
		t.config.repos = append(slices.DeleteFunc(t.config.repos, func(r repository) bool { return r.id == added.id }), added)
	}
	offered := depot.Finding{State: depot.Offered, Local: t.config.isLocal()}
	if !s.supply.terms.Held && len(call.Added) == 0 && t.findInCache(call, findings, offered) {
		return nil
	}
	t.supply, s.supply.trustsIndexes = s.supply, call.NewKeys
	if err := s.supply.takeOver(t); err != nil {
		return err
	}
	absent := depot.Missing
	if err := t.makeCache(ctx); err != nil && !s.supply.terms.Strict() {
		return errors.New(describe(s.supply.explain(err)))
	} else if err != nil || len(t.config.repos) == 0 && s.supply.terms.Strict() {
		depot.Settle(findings, depot.Finding{State: absent, Detail: describe(s.supply.explain(cmp.Or(err, error(refusal("No repository is available.")))))})
		return nil
	} else if !s.supply.terms.Strict() && t.catalog() == nil && !t.config.partial {
		absent = depot.Unverified // dnf has skipped a repository that it could not read
	}
	var open []string
	for i, spec := range call.Specs {
		open = append(open, module.When(findings[i].State == "", spec)...)
	}
	if open != nil && !t.SkipBroken && t.rehearseInstall(ctx, open) != nil {
		t.blame(ctx, call, findings, absent)
	}
	depot.Settle(findings, offered)
	return ctx.Err()
}

// findInCache answers from the host's own cache, if that is current and has everything.
func (t *task) findInCache(call depot.Call, findings []depot.Finding, offered depot.Finding) bool {
	c := t.catalog()
	if c == nil {
		return false
	}
	for i, spec := range call.Specs {
		if offers, _ := c.matching(spec); offers == nil && findings[i].State == "" {
			t.offers = nil
			return false
		}
	}
	depot.Settle(findings, offered)
	return true
}

func (t *task) rehearseInstall(ctx context.Context, specs []string) error {
	t.work = work{}
	for _, spec := range specs {
		switch spec[0] {
		case '-':
			return t.missing([]string{spec})
		case '@':
			if err := t.decideSet(ctx, strings.TrimSpace(spec[1:])); err != nil {
				return err
			}
		default:
			t.work.install = append(t.work.install, spec)
		}
	}
	if t.work.install == nil {
		return nil
	}
	_, err := t.attempt(ctx, "--assumeno", transaction{"install", t.work.install})
	return err
}

// blame tries each package alone.
func (t *task) blame(ctx context.Context, call depot.Call, findings []depot.Finding, state depot.State) {
	for i, spec := range call.Specs {
		if findings[i].State != "" {
			continue
		}
		if err := t.rehearseInstall(ctx, []string{spec}); err != nil {
			findings[i] = depot.Finding{State: state, Detail: describe(t.supply.explain(err)), Versions: t.versionsOf(spec)}
		}
	}
}

// versionsOf lists what the repositories have under the name in a spec.
func (t *task) versionsOf(spec string) (versions []string) {
	c := t.catalog()
	name, _, _ := strings.Cut(spec, " ")
	for _, reading := range rpm.Readings(name) {
		if c == nil || versions != nil {
			break
		}
		offers, _ := c.matching(reading.Name)
		for _, p := range offers {
			versions = append(versions, p.EVR.String())
		}
	}
	return versions
}

// describe gives a failure's reasons, which its msg may only announce.
func describe(err error) string {
	result := module.FailedResult(err)
	var parts []string
	for _, failure := range result.List("failures").Items() {
		parts = append(parts, value.Text(failure))
	}
	return strings.TrimSpace(cmp.Or(strings.Join(parts, " "), result.Text("msg")) + " " + result.Text(module.CauseKey))
}

// parseAdded reads the sections that yum_repository will write, each as its ID and then options in JSON.
func parseAdded(texts []string, expand func(string) string) (repos []repository) {
	for _, text := range texts {
		id, rest, _ := strings.Cut(text, "\n")
		r := repository{id: id}
		if json.Unmarshal([]byte(rest), &r.options) == nil {
			for name, content := range r.options {
				r.options[name] = expand(content)
			}
			repos = append(repos, r)
		}
	}
	return repos
}
