package provider

import (
	"encoding/json"
	"os"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
)

// testdata/state-1.json has every attribute of the first release's resources. Every release has to keep them all.
func TestTheFirstStateOpensWhole(t *testing.T) {
	var stored map[string]json.RawMessage
	data, _ := os.ReadFile("testdata/state-1.json")
	if err := json.Unmarshal(data, &stored); err != nil {
		t.Fatal(err)
	}
	server := providerserver.NewProtocol6(New())()
	schemas, err := server.GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		t.Fatal(err)
	}
	for name, attributes := range stored {
		state, shape := &tfprotov6.RawState{JSON: attributes}, schemas.ResourceSchemas[name].ValueType()
		want, err := state.Unmarshal(shape)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		opened, err := server.UpgradeResourceState(t.Context(), &tfprotov6.UpgradeResourceStateRequest{TypeName: name, Version: 1, RawState: state})
		if err != nil || len(opened.Diagnostics) > 0 {
			t.Fatalf("%s: %v, %+v", name, err, opened)
		}
		if got, err := opened.UpgradedState.Unmarshal(shape); err != nil || !got.Equal(want) {
			t.Errorf("%s opened as %v (%v), want %v", name, got, err, want)
		}
	}
}
