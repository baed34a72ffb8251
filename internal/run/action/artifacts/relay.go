package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"muster/internal/base/value"
	"muster/internal/connect/remote"
	"muster/internal/host/module"
	"muster/internal/host/module/network"
)

// dialFrom makes connections from another host, through its agent. TLS and logins stay on the controller.
func dialFrom(pool *remote.Pool, name string, target remote.Target) func(context.Context, string, string) (net.Conn, error) {
	target.Become = remote.Become{}
	return func(ctx context.Context, _, address string) (net.Conn, error) {
		conn, err := relay(ctx, pool, target, address)
		if err != nil {
			// The error is not wrapped, or the task's own host would be taken for unreachable.
			return nil, fmt.Errorf("connecting from %s: %s", name, err.Error())
		}
		return conn, nil
	}
}

func relay(ctx context.Context, pool *remote.Pool, target remote.Target, address string) (net.Conn, error) {
	session, err := pool.Session(ctx, target)
	if err != nil {
		return nil, err
	}
	near, far := net.Pipe()
	lasting, end := context.WithCancel(context.WithoutCancel(ctx))
	conn, failure := relayed{near, end}, make(chan error, 1)
	go func() {
		defer far.Close()
		response, err := session.Call(lasting, &module.Request{
			Module: network.ConnectName, Args: value.NewDict().Set("address", value.String(address)),
			Inputs:  map[string]module.Input{network.Outbound: {Open: func(context.Context) (io.ReadCloser, error) { return readSide{far}, nil }}},
			Outputs: map[string]io.Writer{network.Inbound: far},
		})
		if err == nil {
			err = errors.New(response.Result.Text("msg"))
		}
		failure <- err
	}()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	if _, err := near.Read(make([]byte, 1)); err != nil {
		conn.Close()
		return nil, <-failure
	}
	return conn, nil
}

type relayed struct {
	net.Conn
	end context.CancelFunc
}

func (c relayed) Close() error {
	c.end()
	return c.Conn.Close()
}

// readSide ends reading when it is closed, and lets the last of the answer through.
type readSide struct{ net.Conn }

func (r readSide) Close() error { return r.SetReadDeadline(time.Now()) }
