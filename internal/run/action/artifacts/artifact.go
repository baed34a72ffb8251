package artifacts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"time"

	"muster/internal/artifact"
	"muster/internal/artifact/web"
	"muster/internal/base/credential"
	"muster/internal/base/folder"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/archive"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileuse"
	"muster/internal/host/module/network"
	"muster/internal/run/action"
)

// archiveDir is where a host keeps what it has unpacked, so that a later run can compare without a transfer.
const archiveDir = ".cache/muster/archives"

// ArtifactArgs are the options of muster.builtin.artifact.
type ArtifactArgs struct {
	URL       string      `arg:"url,required" fetch:"names"`
	Dest      string      `arg:"dest,required"`
	Mirrors   []string    `arg:"mirrors"`
	Checksum  string      `arg:"checksum"`
	Checksums *value.Dict `arg:"checksums"`
	// ChecksumsURL is a list of SHA-256 sums; `checksum: ALGORITHM:URL` names any other.
	ChecksumsURL string      `arg:"checksums_url"`
	ArchMap      *value.Dict `arg:"arch_map"`

	Unpack          bool     `arg:"unpack" default:"false"`
	StripComponents int      `arg:"strip_components" default:"0"`
	Include         []string `arg:"include"`

	Owner value.Value `arg:"owner"`
	Group value.Value `arg:"group"`
	Mode  value.Value `arg:"mode"`

	Headers       *value.Dict `arg:"headers"`
	Username      string      `arg:"url_username"`
	Password      string      `arg:"url_password,no_log"`
	ValidateCerts bool        `arg:"validate_certs" default:"true"`
	Timeout       int         `arg:"timeout" default:"30"`
}

// Rules implements what module.Bind asks for.
func (ArtifactArgs) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"checksum", "checksums", "checksums_url"}}}
}

// naming holds what one machine is called, the most exact name first.
type naming struct {
	platform, arch string
	names          []string
	*strings.Replacer
}

func (a ArtifactArgs) naming(m Machine) (naming, error) {
	platform, err := m.Platform()
	if err != nil {
		return naming{}, err
	}
	system, withVariant, _ := strings.Cut(platform, "/")
	arch, variant, _ := strings.Cut(withVariant, "/")
	n := naming{platform: platform, names: []string{platform, m.Architecture, withVariant, arch}}
	mapped, _ := n.lookUp(a.ArchMap)
	n.arch = cmp.Or(mapped, arch)
	n.names = slices.Insert(n.names, 1, n.arch)
	n.Replacer = strings.NewReplacer("{os}", system, "{arch}", n.arch, "{variant}", variant, "{system}", m.System, "{machine}", m.Architecture)
	return n, nil
}

func (n naming) lookUp(table *value.Dict) (string, bool) {
	for _, name := range n.names {
		if found, ok := table.Get(name); ok {
			return value.Text(found), true
		}
	}
	return "", false
}

// File returns the download for one machine.
func (a ArtifactArgs) File(m Machine) (File, error) {
	n, err := a.naming(m)
	if err != nil {
		return File{}, err
	}
	f := File{FileRequest: artifact.FileRequest{Request: download.Get(n.Replace(a.URL), a.ValidateCerts)}}
	f.Headers, f.Username, f.Password, f.Timeout = a.Headers, a.Username, a.Password, time.Duration(a.Timeout)*time.Second
	for _, mirror := range a.Mirrors {
		f.Mirrors = append(f.Mirrors, n.Replace(mirror))
	}
	for _, address := range append([]string{f.URL}, f.Mirrors...) {
		if !web.IsWeb(address) || strings.Contains(address, "{") {
			return f, fmt.Errorf("%s is not an HTTP address, with no fields but {os}, {arch}, {variant}, {system} and {machine}", credential.MaskURL(address))
		}
	}
	checksum := n.Replace(cmp.Or(a.Checksum, a.ChecksumsURL))
	if a.Checksums != nil {
		if checksum, _ = n.lookUp(a.Checksums); checksum == "" {
			return f, fmt.Errorf("%s has no checksum for %s (%s) among %s", f.Ref(), n.platform, n.arch, value.Repr(value.NewList(a.Checksums.Keys()...)))
		}
	}
	if checksum != "" && (!strings.Contains(checksum, ":") || network.IsChecksumURL(checksum)) {
		checksum = "sha256:" + checksum
	}
	if err := f.setChecksum(checksum); err != nil {
		return f, fmt.Errorf("cannot use %w", err)
	}
	return f, nil
}

// Artifacts returns the arguments themselves, since the download depends on the host's platform. See File.
func (a ArtifactArgs) Artifacts() []module.Artifact { return []module.Artifact{a} }

// Files says where the download goes.
func (a ArtifactArgs) Files() fileuse.Use {
	if a.Unpack {
		return fileuse.Use{Kind: fileuse.Checkout, Dest: a.Dest}
	}
	return fileuse.Downloading(a.URL, a.Dest, a.Checksum, false)
}

// Artifact is muster.builtin.artifact.
func Artifact() action.Action {
	traits := module.Traits{Effect: module.OnlyWritesFiles, Delivery: module.ByMuster, Args: reflect.TypeFor[ArtifactArgs]()}
	return action.Action{Traits: action.Traits{Traits: traits}, Run: runArtifact}
}

// installer puts one file on one host, with the file modules.
type installer struct {
	ArtifactArgs
	t        *action.Task
	supplier *supplier
	name     string
}

func runArtifact(ctx context.Context, t *action.Task) (*value.Dict, error) {
	in := installer{t: t}
	if err := t.Bind(&in.ArtifactArgs); err != nil {
		return nil, err
	}
	if !in.Unpack && (in.StripComponents != 0 || in.Include != nil) {
		return nil, errors.New("strip_components and include need unpack: true")
	}
	machine, err := MachineOf(ctx, t)
	if err != nil {
		return nil, err
	}
	file, err := in.File(machine)
	if err != nil {
		return nil, err
	}
	use, err := ownUse(t)
	if err != nil {
		return nil, err
	}
	n, err := in.naming(machine)
	if err != nil {
		return nil, err
	}
	in.supplier, in.name, in.Dest = newSupplier(ctx, t.Artifacts, use, file, t.Check), network.FileName(file.URL), n.Replace(in.Dest)
	for i, member := range in.Include {
		in.Include[i] = n.Replace(member)
	}
	changed, err := in.install(ctx)
	if err != nil {
		return nil, err
	}
	return value.From(struct {
		Changed  bool   `key:"changed"`
		URL      string `key:"url"`
		Dest     string `key:"dest"`
		Platform string `key:"platform"`
	}{changed, web.Reference(file.URL), in.Dest, n.platform}).(*value.Dict), nil
}

// ownUse is the route of muster's own modules, which never leave the fetching to each host.
func ownUse(t *action.Task) (artifact.Use, error) {
	via, err := Via(t)
	if err != nil {
		return artifact.Use{}, err
	}
	return UseOf(t, via)
}

func (in *installer) install(ctx context.Context) (changed bool, err error) {
	if !in.Unpack {
		if strings.HasSuffix(in.Dest, "/") {
			in.Dest += in.name
		}
		return in.place(ctx, in.Dest, value.NewDict(), in.attributes())
	}
	kept := path.Join(in.home(), archiveDir, in.name)
	private := func(mode string) *value.Dict { return value.NewDict().Set("mode", value.String(mode)) }
	stale, err := in.place(ctx, kept, private("0700"), private("0600"))
	if err != nil {
		return false, err
	}
	if changed, err = in.directory(ctx, in.Dest, value.NewDict()); err != nil || in.t.Check && (changed || stale) {
		return true, err
	}
	args := in.attributes().Set("src", value.String(kept)).Set("dest", value.String(in.Dest)).Set("remote_src", value.Bool(true)).
		Set("include", value.Strings(in.Include))
	if in.StripComponents != 0 {
		args.Set("extra_opts", value.Strings([]string{fmt.Sprint("--strip-components=", in.StripComponents)}))
	}
	unpacked, err := callNative(ctx, in.t, "ansible.builtin.unarchive", args, map[string]module.Input{archive.FromAction: {}})
	return changed || unpacked.Flag("changed"), err
}

// home keeps root's archives out of the home of a user who has run muster with sudo -E.
func (in *installer) home() string {
	if target, _ := in.t.Target(); target.IsLocal() && !target.Becomes() && os.Geteuid() == 0 {
		if info, err := os.Stat(os.Getenv("HOME")); err == nil && !folder.Mine(info) {
			return "~root"
		}
	}
	return "~"
}

func (in *installer) attributes() *value.Dict {
	attributes := value.NewDict()
	for name, given := range map[string]value.Value{"owner": in.Owner, "group": in.Group, "mode": in.Mode} {
		if given != nil {
			attributes.Set(name, given)
		}
	}
	return attributes
}

func (in *installer) directory(ctx context.Context, dir string, attributes *value.Dict) (changed bool, err error) {
	args := attributes.Set("path", value.String(dir)).Set("state", value.String("directory")).Set("follow", value.Bool(true))
	result, err := callNative(ctx, in.t, "ansible.builtin.file", args, nil)
	return result.Flag("changed"), err
}

func (in *installer) place(ctx context.Context, dest string, dirAttributes, args *value.Dict) (changed bool, err error) {
	sum, err := in.supplier.checksum()
	if err == nil && (sum.Hex == "" || in.t.Artifacts.Pinned()) {
		// With the content's checksum, the host can tell for itself whether it has the file.
		entry, fetchErr := in.supplier.file()
		sum, err = network.Checksum{Algorithm: "sha256", Hex: entry.Sums["sha256"]}, fetchErr
	}
	if err != nil {
		return false, err
	}
	if changed, err = in.directory(ctx, path.Dir(dest), dirAttributes); err != nil || changed && in.t.Check {
		return changed, err
	}
	args.Set("url", value.String(in.supplier.request.URL)).Set("dest", value.String(dest))
	if sum.Hex != "" {
		args.Set("checksum", value.String(sum.Algorithm+":"+sum.Hex))
	}
	inputs := map[string]module.Input{}
	in.supplier.addInputs(inputs)
	result, err := callNative(ctx, in.t, "ansible.builtin.get_url", args, inputs)
	if err != nil && !strings.Contains(err.Error(), in.supplier.request.Ref().String()) {
		err = fmt.Errorf("cannot install %s: %w", in.supplier.request.Ref(), err)
	}
	return changed || result.Flag("changed"), err
}

// callNative runs a native module whatever library/ and --modules say, and turns its failure into an error.
func callNative(ctx context.Context, t *action.Task, name string, args *value.Dict, inputs map[string]module.Input) (*value.Dict, error) {
	log, err := t.HostLog(name, args)
	if err != nil {
		return value.NewDict(), err
	}
	// Filling in the address's fields has taken its marks off.
	if address := args.Text("url"); log != nil && address != "" {
		mask := SecretsOf(t.Traits().Traits, t.Args).After(t.Bus.Mask)
		log.Masked = log.Masked.Copy().Set("url", value.String(mask(credential.MaskURL(address))))
	}
	response, err := t.Send(ctx, &module.Request{Module: name, Args: args, Env: t.Env, Check: t.Check, NoLog: t.NoLog, Inputs: inputs, Log: log})
	switch {
	case err != nil:
		return value.NewDict(), err
	case response.Declined != "":
		return value.NewDict(), fmt.Errorf("%s does not support %s", t.CalledAs, response.Declined)
	case response.Result.Flag("failed"):
		return value.NewDict(), errors.New(response.Result.Text("msg"))
	}
	return response.Result, nil
}
