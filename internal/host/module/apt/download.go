package apt

import (
	"context"
	"fmt"
	"io"

	"muster/internal/host/module"
	"muster/internal/host/module/download"
)

func fetchKey(ctx context.Context, h *module.Host, address string) (string, error) {
	body, err := download.Get(address, true).Open(ctx, h)
	if err != nil {
		return "", err
	}
	defer body.Close()
	key, err := io.ReadAll(io.LimitReader(body, download.MaxKeySize+1))
	if err == nil && (len(key) == 0 || len(key) > download.MaxKeySize) {
		err = fmt.Errorf("the answer is empty or larger than %d MiB", download.MaxKeySize>>20)
	}
	return string(key), err
}
