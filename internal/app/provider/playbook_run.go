package provider

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"muster/internal/base/vault"
)

// vaultLabel names the password that is made for one run.
const vaultLabel = "terraform"

// outcome is what a run's events say.
type outcome struct {
	// changes and failures are lines for people, and read lists the files that the run read.
	changes, failures, read []string
}

func (r playbookResource) run(ctx context.Context, s playbookState, more ...string) (outcome, error) {
	// No host is a reason to do nothing, and never one to run on all.
	if !s.Hosts.IsNull() && len(texts(s.Hosts)) == 0 {
		return outcome{}, nil
	}
	dir, err := os.MkdirTemp("", "muster-terraform-")
	if err != nil {
		return outcome{}, err
	}
	defer os.RemoveAll(dir)
	variables, password, err := writeVariables(ctx, dir, s)
	if err != nil {
		return outcome{}, err
	}
	args := slices.Concat([]string{"playbook", dotted(s.Playbook.ValueString()), "--output=json"},
		r.hostArgs(s), flags("tags", texts(s.Tags)), flags("skip-tags", texts(s.SkipTags)), variables, more)
	events, output := io.Pipe()
	read := make(chan outcome)
	go func() { read <- readEvents(events, dir) }()
	err = r.provider.run(ctx, args, []byte(password), output)
	output.Close()
	o := <-read
	if err != nil && len(o.failures) > 0 {
		err = errors.New(lastLines(strings.Join(o.failures, "\n")))
	}
	return o, err
}

// dotted keeps a path from being read as a flag.
func dotted(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}

func (r playbookResource) hostArgs(s playbookState) []string {
	sources, hosts := r.provider.inventoryOr(texts(s.Inventory)), strings.Join(texts(s.Hosts), ",")
	switch {
	case hosts == "":
		return flags("inventory", sources)
	case len(sources) == 0:
		return []string{"--inventory=" + hosts + ","}
	}
	return append(flags("inventory", sources), "--limit="+hosts)
}

// writeVariables puts the sensitive ones in a vault whose password goes through standard input.
// They are then on no disk and in no argument, and muster masks them as it does all that is in a vault.
func writeVariables(ctx context.Context, dir string, s playbookState) (args []string, password string, err error) {
	plain, err := variablesFile(ctx, s.Variables)
	sensitive, sensitiveErr := variablesFile(ctx, s.SensitiveVariables)
	if err = cmp.Or(err, sensitiveErr); err != nil {
		return nil, "", err
	}
	write := func(name string, content []byte) {
		path := filepath.Join(dir, name)
		args, err = append(args, "--extra-vars=@"+path), cmp.Or(err, os.WriteFile(path, content, 0o600))
	}
	if plain != nil {
		write("variables.yml", plain)
	}
	if sensitive != nil {
		password = rand.Text()
		sealed, sealErr := vault.Encrypt(sensitive, vault.Secret{ID: vaultLabel, Password: password}, "")
		write("sensitive_variables.yml", sealed)
		args, err = append(args, "--vault-id="+vaultLabel+"@/dev/stdin"), cmp.Or(err, sealErr)
	}
	return args, password, err
}

// readEvents reads to the end, and leaves out the files in the run's own folder.
func readEvents(events io.Reader, ownDir string) (o outcome) {
	defer func() { _, _ = io.Copy(io.Discard, events) }() // a run must never wait on its output
	for decoder := json.NewDecoder(events); ; {
		var e struct {
			Event, Host, Name, Status, Path string
			Data                            struct {
				Msg, Stderr any
			}
		}
		// Other events use some of these keys for other types.
		if err := decoder.Decode(&e); err != nil && !isTypeMismatch(err) {
			return o
		}
		switch result := e.Event == "result" || e.Event == "item_result"; {
		case e.Event == "source_read" && filepath.Dir(e.Path) != ownDir:
			o.read = append(o.read, e.Path)
		case e.Event == "result" && e.Status == "changed":
			o.changes = append(o.changes, e.Host+": "+e.Name)
		case result && (e.Status == "failed" || e.Status == "unreachable"):
			o.failures = append(o.failures, strings.TrimSpace(fmt.Sprintf("%s: %s: %v\n%v", e.Host, e.Name, orText(e.Data.Msg, e.Status), orText(e.Data.Stderr, ""))))
		}
	}
}

func isTypeMismatch(err error) bool {
	_, mismatch := errors.AsType[*json.UnmarshalTypeError](err)
	return mismatch
}

func orText(v any, text string) any {
	if v == nil {
		return text
	}
	return v
}
