package network

import (
	"context"
	"errors"
	"io"
	"time"

	"muster/internal/host/module"
	"muster/internal/host/module/download"
)

// ConnectName is the module by which the controller reaches a server from another host. What arrives on the input
// Outbound goes to the server, and the output Inbound carries one byte once connected, and then the server's answer.
const (
	ConnectName = "muster.internal.connect"
	Outbound    = "outbound"
	Inbound     = "inbound"
)

const connectLimit = 30 * time.Second

type connectArgs struct {
	Address string `arg:"address,required"`
}

// Connect is the module that ConnectName describes.
func Connect() *module.Module {
	return module.Define(ConnectName, func(_ context.Context, h *module.Host, a connectArgs) (module.Plan, error) {
		if h.Output(Inbound) == nil {
			return module.Plan{}, errors.New("this module is for muster's own use")
		}
		return module.Plan{Apply: func(ctx context.Context, _ *module.Result) error { return relay(ctx, h, a.Address) }}, nil
	}).Stoppable()
}

func relay(ctx context.Context, h *module.Host, address string) error {
	server, err := h.Dialer(connectLimit).DialContext(ctx, "tcp", address)
	if err != nil {
		return errors.New(download.Cause(err))
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { server.Close() })()
	outbound, err := h.Open(ctx, Outbound)
	if err != nil {
		return err
	}
	defer outbound.Close()
	if _, err := h.Output(Inbound).Write([]byte{0}); err != nil {
		return err
	}
	go func() {
		// HTTP has no use for a half-closed connection, so the end of either direction ends both.
		_, _ = io.Copy(server, outbound)
		server.Close()
	}()
	_, err = io.Copy(h.Output(Inbound), server)
	return err
}
