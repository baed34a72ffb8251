//go:build !linux

package facts

import "net/netip"

// Other systems' facts come from the Python module; these only let the controller compile there.

func usageOf(string) *usage                              { return nil }
func interfaceNames() map[uint32]string                  { return nil }
func kernelAddresses(map[uint32]string) []kernelAddress  { return nil }
func routeTo(netip.Addr, map[uint32]string) defaultRoute { return defaultRoute{} }
func localRoutes(bool) []string                          { return nil }
