//go:build !linux

package testenv

import (
	"errors"
	"net"
)

func listenIn(string, int) (net.Listener, error) { return nil, errors.ErrUnsupported }
