// Terraform-provider-muster is the Terraform and OpenTofu provider. It holds all of muster,
// so it needs nothing else installed.
package main

import (
	"context"
	"log"
	"os"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"muster/internal/app/provider"
	"muster/internal/connect/remote"
)

func main() {
	if status, ok := remote.Helper(os.Args); ok {
		os.Exit(status)
	}
	if err := providerserver.Serve(context.Background(), provider.New, providerserver.ServeOpts{Address: provider.Address}); err != nil {
		log.Fatal(err)
	}
}
