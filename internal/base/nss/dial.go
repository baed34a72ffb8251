package nss

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"slices"
	"time"
)

// headStart is how long an address is tried alone before one of the other family joins it.
const headStart = 300 * time.Millisecond

// Dialer connects to names as the System resolves them.
type Dialer struct {
	System
	// Timeout is for each address, as in Python. Zero means none.
	Timeout time.Duration
	// Outward refuses the addresses that mean this machine or its link, such as a cloud's metadata service.
	Outward bool
}

// ErrInward is why an Outward dialer makes no connection.
var ErrInward = errors.New("the address is on the machine's own loopback or link")

// IsInward reports whether an address means something else on each machine.
func IsInward(address netip.Addr) bool {
	address = address.Unmap()
	return address.IsLoopback() || address.IsUnspecified() || address.IsLinkLocalUnicast()
}

// DialContext is net.Dialer's. When no address answers, the error is that of the last, as in Python.
func (d Dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if d.Outward && host == "" {
		return nil, ErrInward
	} else if network != "tcp" || err != nil || host == "" {
		return (&net.Dialer{Timeout: d.Timeout}).DialContext(ctx, network, address)
	}
	addresses, err := d.Addresses(ctx, host)
	if err != nil {
		return nil, &net.OpError{Op: "dial", Net: network, Err: err}
	}
	if d.Outward && slices.ContainsFunc(addresses, IsInward) {
		return nil, ErrInward
	}
	return d.dialAny(ctx, addresses, port)
}

type attempt struct {
	index int
	conn  net.Conn
	err   error
}

// dialAny tries the addresses in order. A route that drops all of one family's packets costs only the head start.
func (d Dialer) dialAny(ctx context.Context, addresses []netip.Addr, port string) (net.Conn, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan attempt)
	errs := make([]error, len(addresses))
	start := func(ipv6 bool) (started bool) {
		for i, address := range addresses {
			if errs[i] == nil && address.Is6() == ipv6 {
				go d.try(ctx, i, net.JoinHostPort(address.String(), port), ended)
				return true
			}
		}
		return false
	}
	first := addresses[0].Is6()
	start(first)
	for running, other := 1, time.After(headStart); running > 0 || other != nil; {
		select {
		case <-ctx.Done():
			return nil, &net.OpError{Op: "dial", Net: "tcp", Err: ctx.Err()}
		case <-other:
			if other = nil; start(!first) {
				running++
			}
		case a := <-ended:
			if errs[a.index] = a.err; a.err == nil {
				return a.conn, nil
			}
			if !start(addresses[a.index].Is6()) {
				running--
			}
			if running == 0 && other != nil {
				other = time.After(0)
			}
		}
	}
	return nil, errs[len(errs)-1]
}

func (d Dialer) try(ctx context.Context, index int, address string, ended chan<- attempt) {
	conn, err := (&net.Dialer{Timeout: d.Timeout}).DialContext(ctx, "tcp", address)
	select {
	case ended <- attempt{index, conn, err}:
	case <-ctx.Done():
		if err == nil {
			conn.Close()
		}
	}
}
