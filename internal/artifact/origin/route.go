package origin

import (
	"context"
	"net"
	"slices"
	"strings"

	"muster/internal/host/module"
)

// Route is where requests leave from. The zero value is the controller.
type Route struct {
	// Host names the inventory host that Dial connects from.
	Host string
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Env holds a task's `environment`, for its proxy settings.
	Env []string
}

// Environment returns the settings that requests are made under. The controller's proxy is not another host's.
func (r Route) Environment() *module.Host {
	var unset []string
	if r.Dial != nil {
		for _, name := range []string{"http_proxy", "https_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"} {
			unset = append(unset, name+"=")
		}
	}
	return module.NewHost(&module.Request{Env: slices.Concat(unset, r.Env, lowered(r.Env))})
}

// lowered repeats the proxy settings in lower case, which is read first, so that the task's win over the controller's.
func lowered(env []string) []string {
	var repeated []string
	for _, entry := range env {
		name, content, _ := strings.Cut(entry, "=")
		lower := strings.ToLower(name)
		given := slices.ContainsFunc(env, func(other string) bool { return strings.HasPrefix(other, lower+"=") })
		if strings.HasSuffix(name, "_PROXY") && !given {
			repeated = append(repeated, lower+"="+content)
		}
	}
	return repeated
}

// IsLoopback reports whether a host name or an address means "this machine".
func IsLoopback(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}
