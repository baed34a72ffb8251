package find

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"strings"

	"muster/internal/artifact/cmdline"
	"muster/internal/artifact/origin"
	"muster/internal/artifact/store"
	"muster/internal/artifact/web"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/inspect/preflight"
	"muster/internal/py/shellwords"
	"muster/internal/run/action/artifacts"
)

// file lists a download, and the list of checksums that goes with it. It returns the first.
func (r *reading) file(file artifacts.File, who fetcher) *preflight.Want {
	reference := file.URL
	if !strings.Contains(reference, cmdline.Hole) {
		reference = web.Reference(reference)
	}
	w, askable := r.add(store.File, reference)
	w.Unless = r.unlessCreated()
	switch address, err := url.Parse(strings.TrimSpace(file.URL)); {
	case !askable:
	case err != nil:
		w.Outcome = invalid(fmt.Errorf("%s is not a valid address", reference))
	case !web.IsWeb(file.URL) || file.Obstacle != "":
		w.Outcome = preflight.Outcome{Verdict: preflight.Unverified, Reason: "not supported", Detail: "only the host can ask, because of " + cmp.Or(file.Obstacle, "its scheme")}
	default:
		w.File = &file
		r.route(w, address.Host, who)
	}
	if file.ChecksumsURL != "" {
		r.file(artifacts.File{FileRequest: file.Checksums(), Obstacle: file.Obstacle}, who)
	}
	return w
}

// unlessCreated tests the options by which a task is skipped on the host.
func (r *reading) unlessCreated() string {
	var tests []string
	for option, test := range map[string]string{"creates": "ls -d -- %s", "removes": "! ls -d -- %s"} {
		if pattern := r.args.Text(option); pattern != "" {
			tests = append(tests, fmt.Sprintf(test, quotePattern(pattern)))
		}
	}
	if dir := r.args.Text("chdir"); dir != "" && tests != nil {
		return "cd " + quotePattern(dir) + " && { " + strings.Join(tests, " || ") + "; }"
	}
	return strings.Join(tests, " || ")
}

// quotePattern quotes a path for the shell, but for its stars and a leading ~/.
func quotePattern(pattern string) string {
	rest, atHome := strings.CutPrefix(pattern, "~/")
	parts := strings.Split(rest, "*")
	for i, part := range parts {
		parts[i] = shellwords.Quote(part)
	}
	if atHome {
		return "~/" + strings.Join(parts, "*")
	}
	return strings.Join(parts, "*")
}

func (r *reading) download() {
	if r.task.Action.Name == "muster.builtin.artifact" {
		r.ownArtifact()
		return
	}
	file, remote := artifacts.GetURLFile(r.args)
	if file.URL = r.args.Text("url"); !remote && (file.URL == "" || strings.HasPrefix(file.URL, "file:")) {
		return
	}
	w := r.file(file, either)
	if raw, _ := r.visit.Written.Args.Get("checksum"); raw != nil && !r.args.Has("checksum") && strings.Contains(value.Text(raw), "://") {
		if awaits, unknown := r.renderOrUnknown(raw).(value.Unknown); unknown {
			r.gap("checksum", &awaits, nil)
		}
	}
	if sum := file.Checksum; sum.Hex != "" && !file.Force && !r.task.Artifacts.Pinned() {
		w.Unless = fmt.Sprintf("%s < %s | grep -q %s", shellwords.Quote(sum.Algorithm+"sum"), quotePattern(r.args.Text("dest")), shellwords.Quote(sum.Hex))
	}
}

func (r *reading) ownArtifact() {
	var a artifacts.ArtifactArgs
	address := r.args.Text("url")
	if module.BindKnown(r.args.Copy().Set("dest", value.String("/")), &a) != nil || strings.Contains(address, cmdline.Hole) {
		r.add(store.File, cmp.Or(address, cmdline.Hole))
		return
	}
	machine, err := r.machine()
	if err != nil {
		w, _ := r.add(store.File, web.Reference(address))
		w.Outcome = unknownPlatform(err)
		return
	}
	file, err := a.File(machine)
	if w := r.file(file, musterOnly); err != nil {
		if w.Outcome = invalid(err); a.Checksums != nil && web.IsWeb(file.URL) {
			w.Outcome = preflight.Outcome{Verdict: preflight.WrongPlatform, Detail: err.Error(), Platforms: a.Checksums.Names()}
		}
	}
}

func (r *reading) archive() {
	file, remote := artifacts.UnarchiveFile(r.args)
	// file has its URL whenever the source is on the host.
	if remote || strings.Contains(file.URL, cmdline.Hole) && (strings.Contains(file.URL, "://") || r.mayBeAddress("src")) {
		r.file(file, either)
	}
}

// request reads a uri task that saves what it gets.
func (r *reading) request() {
	if !r.args.Has("dest") || !strings.EqualFold(cmp.Or(r.args.Text("method"), "GET"), "GET") || r.args.Has("unix_socket") {
		return
	}
	args := r.args.Copy()
	if user, given := args.Get("user"); given {
		args.Set("url_username", user)
	}
	file, _ := artifacts.GetURLFile(args)
	file.URL = args.Text("url")
	w := r.file(file, hostOnly)
	w.Tolerated = w.Tolerated || strings.Contains(args.Text("status_code"), "404")
}

func (r *reading) packages() {
	if state := r.args.Text("state"); state == "absent" || state == "removed" {
		return
	}
	who, validate := hostOnly, true
	if r.task.Action.Name == "ansible.builtin.apt" {
		who = whenPinned
	}
	if given, set := r.args.Get("validate_certs"); set {
		validate, _ = value.ParseBool(given)
	}
	for _, address := range r.source.Addresses(r.args) {
		r.file(artifacts.PlainFile(address, validate), who)
	}
	for _, option := range r.source.Options {
		if r.mayBeAddress(option) {
			r.add(store.File, cmp.Or(r.args.Text(option), cmdline.Hole))
		}
	}
	if r.args.Has("keyserver") {
		r.gap("key", nil, errors.New("muster cannot ask a key server"))
	}
	// pip also takes repositories, as in git+https://, and a list of requirements from a URL.
	if r.task.Action.Name == "ansible.builtin.pip" && r.hasOtherAddress() {
		r.gap("packages", nil, errors.New("muster cannot check this kind of address"))
	}
}

// hasOtherAddress reports whether pip is given a URL that Addresses passes over.
func (r *reading) hasOtherAddress() bool {
	names, _ := r.args.Get("name")
	text := value.Text(cmp.Or(names, value.None)) + " " + r.args.Text("requirements")
	for _, address := range r.source.Addresses(r.args) {
		text = strings.Replace(text, address, "", 1)
	}
	return cmdline.HasAddress(text)
}

func (r *reading) commandDownload(m cmdline.Mention) *preflight.Want {
	// To ask the host's own service how it is fetches nothing.
	if address, err := url.Parse(m.Reference); err == nil && !m.Saved && origin.IsLoopback(address.Hostname()) {
		return nil
	}
	file := artifacts.PlainFile(m.Reference, !m.Insecure)
	file.Username, file.Password, _ = strings.Cut(m.Login, ":")
	file.ForceBasicAuth, file.Headers = m.Login != "", value.NewDict()
	for _, header := range m.Headers {
		if name, content, ok := strings.Cut(header, ":"); ok && !strings.Contains(header, cmdline.Hole) {
			file.Headers.Set(name, value.String(strings.TrimSpace(content)))
		}
	}
	w := r.file(file, hostOnly)
	w.Unlockable = w.Unlockable || !m.Saved
	if strings.Contains(m.Login+strings.Join(m.Headers, ""), cmdline.Hole) {
		w.Otherwise = &preflight.Outcome{Verdict: preflight.Unverified, Reason: "denied", Detail: "the command's credentials are not known before the run"}
	}
	return w
}

func (r *reading) repository() {
	repo := &preflight.Repo{
		URL: cmp.Or(r.args.Text("repo"), r.args.Text("name")), Version: cmp.Or(r.args.Text("version"), "HEAD"),
		KeyFile: r.args.Text("key_file"), SSHOptions: r.args.Text("ssh_opts"),
	}
	if clones, given := r.args.Get("clone"); repo.URL == "" || given && !value.Truthy(clones) {
		return
	}
	name := repo.URL
	if web.IsWeb(name) && !strings.Contains(name, cmdline.Hole) {
		name = web.Reference(name)
	}
	w, askable := r.add(preflight.Git, name+"#"+repo.Version)
	if w.Unlockable = true; askable {
		w.Repo = repo
		r.route(w, "", hostOnly)
	}
	if updates, given := r.args.Get("update"); given && !value.Truthy(updates) {
		w.Unless = "test -e " + quotePattern(r.args.Text("dest")+"/.git")
	}
}
