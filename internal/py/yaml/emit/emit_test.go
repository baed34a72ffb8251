package emit

import (
	"encoding/json"
	"os"
	"testing"

	"muster/internal/base/value"
)

// The file holds random documents as PyYAML's CSafeDumper, which Ansible uses, wrote them.
func TestAgreesWithLibyaml(t *testing.T) {
	var cases []struct {
		Data    json.RawMessage
		Options Options
		YAML    string
	}
	data, err := os.ReadFile("testdata/libyaml.json")
	if err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		v, err := value.ParseJSON(string(c.Data))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := Dump(v, c.Options); got != c.YAML {
			t.Errorf("%+v: %v\n got %q\nwant %q", c.Options, err, got, c.YAML)
		}
	}
}

func TestVaultedValueKeepsItsTag(t *testing.T) {
	got, _ := Dump(value.NewDict().Set("a", value.Vaulted{Ciphertext: "$ANSIBLE_VAULT;1.1;AES256\n3132\n"}), Options{Layout: FlowLeaves})
	if want := "a: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  3132\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestListInsideItselfIsRefused(t *testing.T) {
	list := value.NewList()
	list.Append(list)
	if _, err := Dump(list, Options{}); err == nil {
		t.Error("no error")
	}
}
