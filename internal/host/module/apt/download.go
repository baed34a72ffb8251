package apt

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"

	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/host/module/fileops"
)

func openURL(ctx context.Context, h *module.Host, address string) (io.ReadCloser, error) {
	reply, err := download.Get(address, true).Do(ctx, h)
	if err != nil {
		return nil, err
	}
	if !reply.OK() {
		reply.Close()
		return nil, fmt.Errorf("%s", reply.Msg())
	}
	return reply, nil
}

func fetchKey(ctx context.Context, h *module.Host, address string) (string, error) {
	body, err := openURL(ctx, h, address)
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

func fetchDeb(ctx context.Context, h *module.Host, address string, file *os.File) error {
	body, err := openURL(ctx, h, address)
	if err != nil {
		return cmp.Or(err, file.Close())
	}
	defer body.Close()
	_, err = fileops.Copy(ctx, file, body)
	return cmp.Or(err, file.Close())
}
