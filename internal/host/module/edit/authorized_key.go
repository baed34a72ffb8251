package edit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

type keyArgs struct {
	User          string             `arg:"user,required"`
	Key           string             `arg:"key,required" fetch:"names"`
	Path          module.Path        `arg:"path"`
	ManageDir     bool               `arg:"manage_dir" default:"true"`
	State         string             `arg:"state" default:"present" oneof:"absent,present"`
	Options       module.Opt[string] `arg:"key_options"`
	Exclusive     bool               `arg:"exclusive" default:"false"`
	Comment       module.Opt[string] `arg:"comment"`
	ValidateCerts bool               `arg:"validate_certs" default:"true"`
	Follow        bool               `arg:"follow" default:"false"`
}

func (a keyArgs) Makes() []module.Thing {
	if a.Path != "" {
		return module.Things(module.File, a.Path)
	}
	return module.Things(module.File, "~"+a.User+"/.ssh/authorized_keys", "/home/"+a.User+"/.ssh/authorized_keys")
}

// Artifacts lists keys that are given by their URL, which are fetched to be removed too.
func (a keyArgs) Artifacts() []module.Artifact {
	if !download.IsHTTP(a.Key) {
		return nil
	}
	return []module.Artifact{download.File{Request: download.Get(a.Key, a.ValidateCerts), Volatile: true}}
}

// AuthorizedKey is ansible.posix.authorized_key.
func AuthorizedKey() *module.Module {
	return define("ansible.posix.authorized_key", planKey).LooksAhead().OnlyWritesFiles().Downloads()
}

func planKey(ctx context.Context, o *fileops.Ops, a keyArgs) (module.Plan, error) {
	wanted, err := a.keys(ctx, o)
	if err != nil {
		return module.Plan{}, err
	}
	user, known := o.User(ctx, a.User)
	switch {
	case !known && !o.Check:
		return module.Plan{}, fmt.Errorf(`Failed to lookup user %s: "getpwnam(): name not found: '%[1]s'"`, a.User)
	case !known && a.Path == "":
		return module.Plan{}, errors.New("Either user must exist or you must provide full path to key file in check mode")
	}
	path := cmp.Or(o.Locate(a.Path), pypath.Join(user.Home, ".ssh/authorized_keys"))
	before, err := readIfFile(o, path)
	if err != nil {
		return module.Plan{}, err
	}
	after, changed := a.merge(before, wanted)
	plan := module.Report(o.Params().Set("keyfile", value.String(path)))
	if !changed {
		return plan, nil
	}
	written := path
	if a.Follow {
		written = fileops.Realpath(path)
	}
	plan.Result.Changed = true
	plan.Diff = func() []module.Diff {
		return []module.Diff{{Before: before, After: after, BeforeHeader: path, AfterHeader: written}}
	}
	plan.Apply = func(ctx context.Context, _ *module.Result) error {
		return a.write(ctx, o, user, pypath.Dir(path), written, after)
	}
	return plan, nil
}

func readIfFile(o *fileops.Ops, path string) (string, error) {
	if err := o.Reach(path); err != nil || !fileops.IsFile(path) {
		return "", err
	}
	content, err := o.ReadFile(path)
	return fileops.UnixNewlines(string(content)), err
}

// keys returns the keys that the task names: in place, at a URL or in a file.
func (a keyArgs) keys(ctx context.Context, o *fileops.Ops) (keys []authorization, err error) {
	text := a.Key
	if path, ok := strings.CutPrefix(a.Key, "file://"); ok {
		if err := o.Reach(path); err != nil {
			return nil, err
		} else if !fileops.Exists(path) {
			return nil, errors.New("Path to a key file not found: " + path)
		} else if !fileops.IsFile(path) {
			return nil, errors.New("Path to a key is a directory and must be a file: " + path)
		}
		text, err = readIfFile(o, path)
	} else if strings.HasPrefix(a.Key, "http") {
		if text, err = fetchKeys(ctx, o, download.Get(a.Key, a.ValidateCerts)); err != nil {
			err = module.Failf("Error getting key from: %s", a.Key).Set("exception", err.Error())
		}
	}
	if err != nil {
		return nil, err
	}
	for line := range strings.SplitSeq(fileops.UnixNewlines(text), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		key, ok := parseAuthorization(line)
		if !ok {
			return nil, errors.New("invalid key specified: " + line)
		}
		key.options, key.comment = a.Options.Or(key.options), a.Comment.Or(key.comment)
		if strings.ContainsAny(key.options+strings.TrimSpace(key.comment), "\r\n") {
			return nil, errors.New("key_options and comment must be one line each")
		}
		keys = append(keys, key)
	}
	return keys, nil
}

func fetchKeys(ctx context.Context, o *fileops.Ops, request download.Request) (string, error) {
	reply, err := request.Do(ctx, o.Host)
	if err != nil {
		return "", err
	}
	defer reply.Close()
	if reply.Status != http.StatusOK {
		return "", errors.New(reply.Msg())
	}
	content, err := io.ReadAll(reply)
	return string(content), err
}

// authorization is a line of authorized_keys. One that is no key has its text as its blob, and no kind.
type authorization struct{ options, kind, blob, comment string }

func parseAuthorization(line string) (authorization, bool) {
	words := strings.Fields(strings.ReplaceAll(line, `\#`, "#"))
	i := slices.IndexFunc(words, isKeyKind)
	if i < 0 || i == len(words)-1 || words[0] == "#" {
		return authorization{blob: withNewline(line)}, false
	}
	return authorization{strings.Join(words[:i], " "), words[i], words[i+1], strings.Join(words[i+2:], " ")}, true
}

func isKeyKind(word string) bool {
	word = strings.TrimSuffix(strings.TrimSuffix(word, "@openssh.com"), "-cert-v01")
	return slices.Contains([]string{
		"ssh-ed25519", "ssh-rsa", "ssh-dss", "ssh-xmss", "rsa-sha2-256", "rsa-sha2-512",
		"ecdsa-sha2-nistp256", "ecdsa-sha2-nistp384", "ecdsa-sha2-nistp521",
		"sk-ssh-ed25519", "sk-ecdsa-sha2-nistp256", "webauthn-sk-ecdsa-sha2-nistp256",
	}, word)
}

func (k authorization) String() string {
	if k.kind == "" {
		return k.blob
	}
	return strings.TrimPrefix(k.options+" "+k.kind+" "+k.blob+" "+k.comment+"\n", " ")
}

// same takes no notice of the order of options.
func (k authorization) same(other authorization) bool {
	sorted := func(options string) []string { return slices.Sorted(strings.SplitSeq(options, ",")) }
	return k.kind == other.kind && k.comment == other.comment && slices.Equal(sorted(k.options), sorted(other.options))
}

// merge returns the file's new text. A key whose options or comment change moves to the end.
func (a keyArgs) merge(text string, wanted []authorization) (merged string, changed bool) {
	var keys []authorization
	index := func(in []authorization, key authorization) int {
		return slices.IndexFunc(in, func(k authorization) bool { return k.blob == key.blob })
	}
	// Of lines that repeat a key, or each other, the last one stays.
	put := func(key authorization, present bool) {
		if i := index(keys, key); i >= 0 {
			keys = slices.Delete(keys, i, i+1)
		}
		if present {
			keys = append(keys, key)
		}
	}
	for line := range strings.Lines(text) {
		key, _ := parseAuthorization(line)
		put(key, true)
	}
	present := a.State == "present"
	for _, key := range wanted {
		if i := index(keys, key); present && (i < 0 || !keys[i].same(key)) || !present && i >= 0 {
			put(key, present)
			changed = true
		}
	}
	var out strings.Builder
	for _, key := range keys {
		if present && a.Exclusive && index(wanted, key) < 0 {
			changed = true
		} else {
			out.WriteString(key.String())
		}
	}
	return out.String(), changed
}

func (a keyArgs) write(ctx context.Context, o *fileops.Ops, user fileops.Account, dir, path, text string) error {
	var private fileops.Attrs
	if os.Geteuid() == 0 {
		private.Owner, private.Group = module.Some(fmt.Sprint(user.ID)), module.Some(fmt.Sprint(user.GID))
	}
	if a.ManageDir {
		if err := os.Mkdir(dir, 0o700); err == nil {
			_, err = o.SetAttrs(ctx, dir, fileops.DefaultLabel(), nil)
			if err != nil {
				return err
			}
		} else if !errors.Is(err, os.ErrExist) {
			return fmt.Errorf("Failed to create directory %s : %s", dir, fileops.OSError(err))
		}
		// A link is not followed: the user could have made it lead to a directory of root's.
		if _, err := o.SetAttrs(ctx, dir, private.WithMode(value.Int(0o700)), nil); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(cmp.Or(pypath.Dir(path), "."), 0o777); err != nil {
		return err
	}
	// The user could have made a link lead to any file, so nothing is taken from there.
	_, err := o.Replace(ctx, fileops.Write{
		Path: path, Content: strings.NewReader(text), Attrs: private.WithMode(value.Int(0o600)), Way: fileops.Renamed, Unlink: true,
	})
	return err
}
