package edit

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"os"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pyregex"
)

type hostArgs struct {
	Name     string      `arg:"name,required" alias:"host"`
	Key      string      `arg:"key"`
	Path     module.Path `arg:"path" default:"~/.ssh/known_hosts"`
	HashHost bool        `arg:"hash_host" default:"false"`
	State    string      `arg:"state" default:"present" oneof:"absent,present"`
}

// KnownHosts is ansible.builtin.known_hosts.
func KnownHosts() *module.Module {
	return define("ansible.builtin.known_hosts", planHost).LooksAhead().OnlyWritesFiles()
}

func planHost(_ context.Context, o *fileops.Ops, a hostArgs) (module.Plan, error) {
	a.Name = strings.ToLower(a.Name)
	key, err := a.key()
	if err != nil {
		return module.Plan{}, err
	}
	path := o.Locate(a.Path)
	before, err := readIfFile(o, path)
	if err != nil {
		return module.Plan{}, err
	}
	after := a.apply(before, key)
	diff := module.Diff{Before: before, After: after, BeforeHeader: string(a.Path), AfterHeader: string(a.Path)}
	if !fileops.Exists(path) {
		diff.BeforeHeader = "/dev/null"
	}
	data := value.NewDict()
	if !o.Check {
		data = o.Params()
	}
	plan := module.Report(data.Set("diff", value.From(diff)))
	if plan.Result.Changed = after != before; plan.Result.Changed {
		if a.HashHost && o.Check {
			_ = o.NotAhead("draws a salt")
		}
		plan.Apply = func(ctx context.Context, _ *module.Result) error {
			if key == "" {
				// ssh-keygen -R, by which Ansible forgets a host, keeps the old file.
				_ = os.Remove(path + ".old") // linking reports one that stays
				if err := os.Link(fileops.Followed(path), path+".old"); err != nil {
					return err
				}
			}
			return o.WriteAs(ctx, fileops.Renamed, path, after, fileops.Attrs{})
		}
	}
	return plan, nil
}

// key returns the text to add, which may be several lines of ssh-keyscan.
func (a hostArgs) key() (string, error) {
	key := a.Key
	switch {
	case key == "" && a.State == "present":
		return "", errors.New("No key specified when adding a host")
	case key == "":
		return "", nil
	case strings.Contains(a.Name, ","):
		return "", errors.New("Comma separated list of names is not supported. Please pass a single name to lookup in the known_hosts file.")
	case a.HashHost:
		key = hashHosts(key, a.Name)
	}
	if !slices.ContainsFunc(splitLines(key), func(line string) bool { return parseKnown(line).covers(a.Name) }) {
		return "", module.Failf("Host parameter does not match hashed host field in supplied key").Set("rc", 1)
	}
	return withNewline(key), nil
}

// hashHosts hides the name in each line of key.
func hashHosts(key, name string) string {
	var hashed strings.Builder
	for line := range strings.Lines(key) {
		if known := parseKnown(line); known.blob != "" {
			salt := make([]byte, sha1.Size)
			rand.Read(salt)
			line = strings.Join(strings.Fields(strings.Replace(line, known.hosts, hashName(salt, name), 1)), " ") + "\n"
		}
		hashed.WriteString(line)
	}
	return hashed.String()
}

func hashName(salt []byte, name string) string {
	mac := hmac.New(sha1.New, salt)
	mac.Write([]byte(name))
	return "|1|" + base64.StdEncoding.EncodeToString(salt) + "|" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// apply returns the file's new text. A host has one key of each kind, but any number of marked lines.
func (a hostArgs) apply(text, key string) string {
	lines := splitLines(text)
	if key == "" {
		return strings.Join(slices.DeleteFunc(lines, func(line string) bool {
			known := parseKnown(line)
			return known.marker == "" && known.covers(a.Name)
		}), "")
	}
	var wanted knownHost
	for line := range strings.Lines(key) {
		if wanted = parseKnown(line); wanted.blob != "" {
			break
		}
	}
	i := slices.IndexFunc(lines, func(line string) bool {
		known := parseKnown(line)
		return known.covers(a.Name) && (known == wanted || known.marker == "" && known.kind == wanted.kind)
	})
	if i >= 0 && a.State == "present" && parseKnown(lines[i]).same(wanted) {
		return text
	}
	if i >= 0 {
		lines = slices.Delete(lines, i, i+1)
	}
	if a.State == "absent" {
		return strings.Join(lines, "")
	}
	return withNewline(strings.Join(lines, "")) + key
}

// knownHost is a line of known_hosts. It is empty for a comment.
type knownHost struct{ marker, hosts, kind, blob string }

func parseKnown(line string) knownHost {
	words := strings.Fields(line)
	if len(words) > 0 && words[0][0] != '@' {
		words = slices.Insert(words, 0, "")
	}
	if len(words) < 4 || words[1][0] == '#' {
		return knownHost{}
	}
	return knownHost{words[0], words[1], words[2], words[3]}
}

func (k knownHost) hashed() bool { return strings.HasPrefix(k.hosts, "|1|") }

// same compares two lines that cover one host, whose hashes differ by their salt.
func (k knownHost) same(other knownHost) bool {
	if k.hashed() && other.hashed() {
		k.hosts = other.hosts
	}
	return k == other
}

// covers reports whether ssh would use the line for a host.
func (k knownHost) covers(name string) (covered bool) {
	if k.hashed() {
		encoded, _, _ := strings.Cut(k.hosts[3:], "|")
		salt, err := base64.StdEncoding.DecodeString(encoded)
		return err == nil && hashName(salt, name) == k.hosts
	}
	for pattern := range strings.SplitSeq(strings.ToLower(k.hosts), ",") {
		pattern, negated := strings.CutPrefix(pattern, "!")
		// Brackets, as in [host]:2222, are not special to ssh.
		if pattern != "" && pyregex.Fnmatch(strings.ReplaceAll(pattern, "[", "[[]"), name) {
			if negated {
				return false
			}
			covered = true
		}
	}
	return covered
}
