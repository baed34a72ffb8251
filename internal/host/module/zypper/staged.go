package zypper

import (
	"context"
	"fmt"
	"os"

	"muster/internal/base/credential"
	"muster/internal/host/module/download"
)

// stage saves the packages that the controller supplies in the place of their URLs.
func (c *call) stage(ctx context.Context, files []string) (remove func(), err error) {
	remove = func() {
		for _, path := range c.staged {
			os.Remove(path)
		}
	}
	for _, address := range files {
		if !c.host.HasInput(download.ReplyInput(address)) || c.staged[address] != "" {
			continue
		}
		if err := c.host.Act("makes a request"); err != nil {
			return remove, err
		}
		file, err := os.CreateTemp("", "muster-*.rpm")
		if err != nil {
			return remove, err
		}
		c.staged[address] = file.Name()
		if err := download.Get(address, true).SaveTo(ctx, c.host, file); err != nil {
			return remove, fmt.Errorf("cannot download %s: %w", credential.MaskURL(address), err)
		}
	}
	return remove, nil
}
