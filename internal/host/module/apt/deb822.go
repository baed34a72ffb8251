package apt

import (
	"context"
	"maps"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
)

const keyringsDir = "/etc/apt/keyrings"

type deb822Args struct {
	Name                     string               `arg:"name,required"`
	State                    string               `arg:"state" default:"present" oneof:"present,absent" fetch:"decides"`
	Mode                     value.Value          `arg:"mode" default:"0644"`
	Types                    []string             `arg:"types" default:"deb" oneof:"deb,deb-src"`
	URIs                     module.Opt[[]string] `arg:"uris" fetch:"names"`
	Suites                   module.Opt[[]string] `arg:"suites" fetch:"names"`
	Components               module.Opt[[]string] `arg:"components" fetch:"names"`
	Architectures            module.Opt[[]string] `arg:"architectures"`
	Languages                module.Opt[[]string] `arg:"languages"`
	Targets                  module.Opt[[]string] `arg:"targets"`
	Include                  module.Opt[[]string] `arg:"include"`
	Exclude                  module.Opt[[]string] `arg:"exclude"`
	SignedBy                 module.Opt[string]   `arg:"signed_by" fetch:"names"`
	InReleasePath            module.Opt[string]   `arg:"inrelease_path"`
	DateMaxFuture            module.Opt[int]      `arg:"date_max_future"`
	AllowDowngradeToInsecure module.Opt[bool]     `arg:"allow_downgrade_to_insecure"`
	AllowInsecure            module.Opt[bool]     `arg:"allow_insecure"`
	AllowWeak                module.Opt[bool]     `arg:"allow_weak"`
	ByHash                   module.Opt[bool]     `arg:"by_hash"`
	CheckDate                module.Opt[bool]     `arg:"check_date"`
	CheckValidUntil          module.Opt[bool]     `arg:"check_valid_until"`
	Enabled                  module.Opt[bool]     `arg:"enabled"`
	PDiffs                   module.Opt[bool]     `arg:"pdiffs"`
	Trusted                  module.Opt[bool]     `arg:"trusted"`
	InstallPythonDebian      bool                 `arg:"install_python_debian" default:"false"`
}

func (deb822Args) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"exclude", "include"}}}
}

type deb822Report struct {
	Repo    *string `key:"repo"`
	Dest    string  `key:"dest"`
	KeyFile *string `key:"key_filename"`
}

func (a deb822Args) Artifacts() []module.Artifact {
	if a.State == "absent" {
		return nil
	}
	key := download.File{Request: download.Get(a.SignedBy.Value, true), Lenient: true}
	return append(download.IfURL("signed_by", key), depot.NewSource{Manager: Manager, Text: a.stanza()})
}

func (a deb822Args) Makes() []module.Thing { return module.NewRepository(a.State) }

// Deb822Repository writes or removes a .sources file, and the key that signs it.
func Deb822Repository() *module.Module {
	return fileops.Define("ansible.builtin.deb822_repository", planDeb822).LooksAhead().OnlyWritesFiles("install_python_debian").
		Delivered(module.ByMusterIfPinned).ReadsIndexesOf(Manager).Forked()
}

func planDeb822(ctx context.Context, o *fileops.Ops, a deb822Args) (module.Plan, error) {
	plan := a.plan(o)
	if a.InstallPythonDebian {
		plan = providing(ctx, o.Host, deb822Library, plan)
	}
	return plan, nil
}

func (a deb822Args) plan(o *fileops.Ops) module.Plan {
	slug := slugOf(a.Name)
	if o.Compat.SourcesKeepTheirName && !fileops.Exists(sourcesDir+"/"+slug+".sources") {
		slug = strings.ReplaceAll(a.Name, " ", "-")
	}
	r := &deb822Report{Dest: sourcesDir + "/" + slug + ".sources"}
	keyStem := keyringsDir + "/" + slug
	if a.State == "absent" {
		r.KeyFile = new(keyStem + ".gpg")
		return planRemoval(r, r.Dest, keyStem+".asc", keyStem+".gpg")
	}
	return module.Steps(r, func(ctx context.Context, result *module.Result) error {
		if err := o.Reach(a.SignedBy.Value); err != nil {
			return err
		} else if fileops.IsFile(a.SignedBy.Value) {
			r.KeyFile = new(a.SignedBy.Value)
		} else if address, err := url.Parse(a.SignedBy.Value); err == nil && address.Scheme != "" {
			key, err := fetchKey(ctx, o.Host, a.SignedBy.Value)
			if err != nil {
				return module.Failf("Could not fetch signed_by key: %w", err)
			}
			if a.SignedBy.Value = keyStem + ".gpg"; strings.Contains(key, "-----BEGIN PGP PUBLIC KEY BLOCK-----") {
				a.SignedBy.Value = keyStem + ".asc"
			}
			r.KeyFile = new(a.SignedBy.Value)
			if err := ensureFile(ctx, o, *r.KeyFile, key, value.Int(0o644), result); err != nil {
				return err
			}
		}
		r.Repo = new(a.stanza())
		return ensureFile(ctx, o, r.Dest, *r.Repo, a.Mode, result)
	})
}

func planRemoval(report any, paths ...string) module.Plan {
	paths = slices.DeleteFunc(paths, func(path string) bool { return !fileops.Exists(path) })
	if len(paths) == 0 {
		return module.Report(report)
	}
	return module.Plan{Result: module.Result{Changed: true, Data: report}, Apply: func(context.Context, *module.Result) error {
		for _, path := range paths {
			if err := os.Remove(path); err != nil {
				return err
			}
		}
		return nil
	}}
}

func ensureFile(ctx context.Context, o *fileops.Ops, path, text string, mode value.Value, result *module.Result) error {
	if current, err := o.ReadFile(path); err == nil && string(current) == text {
		changed, err := o.SetAttrs(ctx, path, fileops.Attrs{Mode: mode}, nil)
		result.Changed = result.Changed || changed
		return err
	}
	if result.Changed = true; o.Check {
		return nil
	}
	if err := o.Act(module.HasWork); err != nil {
		return err
	}
	return writeSource(ctx, o.Host, path, text, mode)
}

// slugOf lowers a name, joins its words with hyphens and drops other punctuation.
func slugOf(name string) string {
	var slug strings.Builder
	inGap := false
	for _, r := range strings.ToLower(name) {
		gap := r == '_' || unicode.IsSpace(r)
		if gap && !inGap {
			slug.WriteByte('-')
		} else if r == '-' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' {
			slug.WriteRune(r)
		}
		inGap = gap
	}
	return slug.String()
}

// stanza lists the fields in the order of their options' names, so that the file equals Ansible's.
func (a deb822Args) stanza() string {
	fields := map[string]string{"Name": a.Name, "Types": strings.Join(a.Types, " ")}
	for name, words := range map[string]module.Opt[[]string]{
		"Uris": a.URIs, "Suites": a.Suites, "Components": a.Components, "Architectures": a.Architectures,
		"Languages": a.Languages, "Targets": a.Targets, "Include": a.Include, "Exclude": a.Exclude,
		"Signed-By":       {Value: []string{a.SignedBy.Value}, Set: a.SignedBy.Set},
		"Inrelease-Path":  {Value: []string{a.InReleasePath.Value}, Set: a.InReleasePath.Set},
		"Date-Max-Future": {Value: []string{strconv.Itoa(a.DateMaxFuture.Value)}, Set: a.DateMaxFuture.Set},
	} {
		if words.Set {
			fields[name] = strings.Join(words.Value, " ")
		}
	}
	for name, choice := range map[string]module.Opt[bool]{
		"Allow-Downgrade-To-Insecure": a.AllowDowngradeToInsecure, "Allow-Insecure": a.AllowInsecure, "Allow-Weak": a.AllowWeak,
		"By-Hash": a.ByHash, "Check-Date": a.CheckDate, "Check-Valid-Until": a.CheckValidUntil, "Enabled": a.Enabled,
		"Pdiffs": a.PDiffs, "Trusted": a.Trusted,
	} {
		if choice.Set {
			fields[name] = map[bool]string{true: "yes", false: "no"}[choice.Value]
		}
	}
	spelling := strings.NewReplacer("Name", "X-Repolib-Name", "Uris", "URIs")
	var text strings.Builder
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		text.WriteString(spelling.Replace(name) + ":" + fieldValue(fields[name]) + "\n")
	}
	return text.String()
}

// fieldValue indents a value of several lines, where a dot stands for an empty one.
func fieldValue(content string) string {
	if !strings.Contains(content, "\n") {
		return strings.TrimSuffix(" "+content, " ")
	}
	var text strings.Builder
	for line := range strings.Lines(strings.TrimSpace(content)) {
		if line = strings.TrimSpace(line); line == "" {
			line = "."
		}
		text.WriteString("\n    " + line)
	}
	return text.String()
}
