package provider

import (
	"bytes"
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"muster/internal/base/value"
)

// hashRounds makes it slow to guess a secret from the state.
const hashRounds = 600_000

// fingerprint is what a run was made from, beyond the stored attributes. Its text has the fields in order, with colons between.
type fingerprint struct {
	salt string
	// secrets covers the sensitive variables, less the connection settings.
	secrets string
	// content covers the bytes of the watched files. Only once those differ is the inventory loaded, to compare meaning:
	// a dynamic one is slow, and may answer differently each time.
	content, meaning string
}

// newFingerprint takes a nil reading where nothing was run.
func newFingerprint(ctx context.Context, s playbookState, read *reading) (string, error) {
	f := fingerprint{salt: rand.Text()}
	var problems [3]error
	f.secrets, problems[0] = hashSecrets(f.salt, essentials(dataOf(ctx, s.SensitiveVariables)))
	f.content, problems[1] = hashContent(f.salt, texts(s.Files), nil)
	if read != nil {
		f.meaning, problems[2] = read.meaning(f.salt, texts(s.Files), texts(s.Watch))
	}
	return strings.Join([]string{f.salt, f.secrets, f.content, f.meaning}, ":"), errors.Join(problems[:]...)
}

// stillHolds reports whether a state's fingerprint is true of the files and the sensitive variables as they are now.
// load returns nil for a project that does not load, whose run will say why.
func stillHolds(ctx context.Context, state playbookState, sensitive types.Dynamic, load func() *reading) (bool, error) {
	files, parts := texts(state.Files), strings.Split(state.Fingerprint.ValueString(), ":")
	if len(parts) == 2 {
		return firstFormHolds(ctx, parts[0], parts[1], files, sensitive)
	}
	secrets := essentials(dataOf(ctx, sensitive))
	if _, unknown := value.FindUnknown(secrets); unknown || len(parts) != 4 {
		return false, nil
	}
	f := fingerprint{parts[0], parts[1], parts[2], parts[3]}
	if now, err := hashSecrets(f.salt, secrets); err != nil || now != f.secrets {
		return false, err
	}
	if now, err := hashContent(f.salt, files, nil); err != nil || now == f.content {
		return err == nil, err
	}
	read := load()
	if read == nil {
		return false, nil
	}
	now, err := read.meaning(f.salt, files, texts(state.Watch))
	return now == f.meaning, err
}

func salted(salt string, data []byte, secret bool) (string, error) {
	rounds := 1
	if secret {
		rounds = hashRounds
	}
	key, err := pbkdf2.Key(sha256.New, string(data), []byte(salt), rounds, sha256.Size)
	return hex.EncodeToString(key), err
}

func hashSecrets(salt string, secrets value.Value) (string, error) {
	var text bytes.Buffer
	describe(&text, secrets)
	return salted(salt, text.Bytes(), value.Truthy(secrets))
}

// hashContent counts a path that is absent too, so that making it is a change.
func hashContent(salt string, files []string, secrets []byte) (string, error) {
	sum := sha256.New()
	if err := hashTrees(sum, files, hashFile); err != nil {
		return "", err
	}
	return salted(salt, sum.Sum(secrets), secrets != nil)
}

// firstFormHolds checks the first release's SALT:HASH, which has the files and all sensitive variables in one hash.
func firstFormHolds(ctx context.Context, salt, hash string, files []string, sensitive types.Dynamic) (bool, error) {
	raw, err := sensitive.ToTerraformValue(ctx)
	if err != nil || !raw.IsFullyKnown() {
		return false, err
	}
	var secrets []byte
	if !raw.IsNull() {
		secrets = []byte("!unsafe " + flowYAML(raw))
	}
	now, err := hashContent(salt, files, secrets)
	return now == hash, err
}

// flowYAML is the form in which the first fingerprints took known variables. They depend on each byte of it.
func flowYAML(v tftypes.Value) string {
	var parts []string
	switch {
	case v.IsNull():
		return "null"
	case v.Type().Is(tftypes.String):
		return strconv.QuoteToASCII(as[string](v))
	case v.Type().Is(tftypes.Bool):
		return strconv.FormatBool(as[bool](v))
	case v.Type().Is(tftypes.Number):
		number := as[big.Float](v)
		return number.Text('f', -1)
	case isMapping(v):
		fields := as[map[string]tftypes.Value](v)
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			parts = append(parts, strconv.QuoteToASCII(key)+": "+flowYAML(fields[key]))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	}
	for _, item := range as[[]tftypes.Value](v) {
		parts = append(parts, flowYAML(item))
	}
	return "[" + strings.Join(parts, ", ") + "]"
}
