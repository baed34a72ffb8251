package provider

import (
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"

	"muster/internal/app/catalog"
	"muster/internal/app/spec"
)

// sample returns the resources of a file in testdata, which has every attribute of a release. Later ones have to keep them all.
func sample(t *testing.T, name string) (stored map[string]json.RawMessage) {
	data, _ := os.ReadFile("testdata/" + name)
	if err := json.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	return stored
}

// publishHello makes a catalog in a new working folder, and returns the digest of its one revision.
func publishHello(t *testing.T) (digest string) {
	workHere(t, "")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("MUSTER_CATALOG", "./catalog")
	const manifest = "{name: hello, bases: [debian@12], architectures: [amd64], config: {greeting: {type: string}, token: {type: string, secret: true}}}"
	if err := errors.Join(spec.Init("hello", "hello"), os.WriteFile("hello/app.yaml", []byte(manifest), 0o600)); err != nil {
		t.Fatal(err)
	}
	err := new(musterProvider).withCatalog(t.Context(), "", func(c *catalog.Catalog) error {
		folder, err := spec.OpenFolder("hello")
		if err != nil {
			return err
		}
		_, revision, err := c.Publish(t.Context(), folder, nil)
		digest = revision.Digest
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return digest
}

// opens checks what a stored resource opens as, and returns the warnings.
func opens(t *testing.T, name string, version int64, stored, as string) []*tfprotov6.Diagnostic {
	t.Helper()
	server := providerserver.NewProtocol6(New())()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		t.Fatal(err)
	}
	shape := schemas.ResourceSchemas[name].ValueType()
	want, err := tfprotov6.RawState{JSON: []byte(as)}.Unmarshal(shape)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	opened, err := server.UpgradeResourceState(t.Context(),
		&tfprotov6.UpgradeResourceStateRequest{TypeName: name, Version: version, RawState: &tfprotov6.RawState{JSON: []byte(stored)}})
	if err != nil || opened.UpgradedState == nil {
		t.Fatalf("%s: %v, %+v", name, err, opened.Diagnostics)
	}
	if got, err := opened.UpgradedState.Unmarshal(shape); err != nil || !got.Equal(want) {
		t.Errorf("%s opened as %v (%v), want %v", name, got, err, want)
	}
	return opened.Diagnostics
}

func TestStatesOpenWhole(t *testing.T) {
	samples := map[int64]map[string]json.RawMessage{1: sample(t, "state-1.json"), 2: sample(t, "state-2.json")}
	digest := publishHello(t)
	for version, stored := range samples {
		for name, attributes := range stored {
			text := strings.Replace(string(attributes), "sha256:9a0e", digest, 1)
			if warnings := opens(t, name, version, text, text); len(warnings) > 0 {
				t.Errorf("%s of version %d: %+v", name, version, warnings[0])
			}
		}
	}
}

func TestTheFirstStateLosesItsSecrets(t *testing.T) {
	first, second := string(sample(t, "state-1.json")["muster_application"]), string(sample(t, "state-2.json")["muster_application"])
	withSecret := strings.Replace(first, `"Ahoy"`, `"Ahoy", "token": "opensesame"`, 1)
	published := strings.NewReplacer("sha256:9a0e", publishHello(t))
	opens(t, "muster_application", 1, published.Replace(withSecret), published.Replace(second))

	// Any option of a revision that cannot be read may be secret.
	if warnings := opens(t, "muster_application", 1, withSecret, strings.Replace(first, `{"greeting": "Ahoy"}`, "null", 1)); len(warnings) != 1 {
		t.Errorf("got the warnings %+v", warnings)
	}
}
