package module

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"muster/internal/base/compat"
	"muster/internal/base/localzone"
	"muster/internal/base/nss"
	"muster/internal/base/value"
	"muster/internal/host/module/hostlog"
	"muster/internal/py/pypath"
)

// Host is one call's view of the machine. Calls share a process, so the environment and the
// working folder live here. A Host belongs to one goroutine, though its reading methods may be shared.
type Host struct {
	Check, Diff, NoLog bool
	// Compat holds the profile's switches for modules.
	Compat    compat.Modules
	Verbosity int

	req               *Request
	params            *value.Dict
	secrets, warnings []string
	handedOver        string
	needsFork, logged bool
	// acted is why the call did more than read, and line is what a call made ahead has not logged.
	acted atomic.Pointer[string]
	line  *hostlog.Entry
	// putOff says that acted comes from NotAhead.
	putOff atomic.Bool
	// What a call made ahead has spent.
	examined, bytesRead atomic.Int64
}

// NewHost returns the Host that serves req.
func NewHost(req *Request) *Host {
	return &Host{Check: req.Check, Diff: req.Diff, NoLog: req.NoLog, Compat: req.Compat, Verbosity: req.Verbosity, req: req}
}

// Warn adds a warning to the result.
func (h *Host) Warn(format string, args ...any) {
	if warning := fmt.Sprintf(format, args...); !slices.Contains(h.warnings, warning) {
		h.warnings = append(h.warnings, warning)
	}
}

// Hide keeps text out of the result, as if it were the value of a no_log option.
func (h *Host) Hide(secret string) {
	if secret != "" {
		h.secrets = append(h.secrets, secret)
	}
}

// Params returns a copy of the arguments with their defaults, for a module that echoes them in its result.
func (h *Host) Params() *value.Dict { return h.params.Copy() }

// HasInput reports whether the controller sent the named content.
func (h *Host) HasInput(name string) bool {
	_, ok := h.req.Inputs[name]
	return ok
}

// Open reads content that the controller sent.
func (h *Host) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	input, ok := h.req.Inputs[name]
	if !ok {
		return nil, fmt.Errorf("the controller sent no %q", name)
	}
	if input.Data == nil && h.req.Ahead {
		return nil, h.Act("needs a file's content")
	}
	if input.Data == nil && input.Open != nil {
		return input.Open(ctx)
	}
	return io.NopCloser(bytes.NewReader(input.Data)), nil
}

// Ask puts a question to the controller, which has offered the named input for that.
func (h *Host) Ask(ctx context.Context, name, question string) (io.ReadCloser, error) {
	ask := h.req.Inputs[name].Ask
	if ask == nil {
		return nil, fmt.Errorf("the controller answers no question about %q", name)
	}
	if err := h.Act("has a question for the controller"); err != nil {
		return nil, err
	}
	return ask(ctx, question)
}

// Python returns the interpreter that the inventory names, if any.
func (h *Host) Python() string { return h.req.Python }

// SpecialFileSystems lists those on which every file has the SELinux context of the mount.
func (h *Host) SpecialFileSystems() []string {
	return strings.Split(cmp.Or(h.req.SpecialFS, "fuse,nfs,vboxsf,ramfs,9p,vfat"), ",")
}

// Output returns the named stream to the controller, or nil when it asked for none.
func (h *Host) Output(name string) io.Writer { return h.req.Outputs[name] }

// Environ returns the call's environment. A later entry overrides an earlier one.
func (h *Host) Environ() []string { return append(os.Environ(), h.req.Env...) }

// LookupEnv reads a variable of the call's environment.
func (h *Host) LookupEnv(name string) (string, bool) {
	for _, entry := range slices.Backward(h.req.Env) {
		if key, content, _ := strings.Cut(entry, "="); key == name {
			return content, true
		}
	}
	return os.LookupEnv(name)
}

// Getenv is LookupEnv for callers to whom unset and empty are the same.
func (h *Host) Getenv(name string) string {
	content, _ := h.LookupEnv(name)
	return content
}

// Names returns the machine's accounts and host names. Go's os/user and resolver would miss some, and keep others too long.
// A call made ahead ends at a name that the files do not settle.
func (h *Host) Names() nss.System {
	return nss.System{Env: h.req.Env, MayAsk: func() bool { return h.NotAhead("asks the name service") == nil }}
}

// Dialer connects to names as Names resolves them. The time-out is for each address.
func (h *Host) Dialer(timeout time.Duration) nss.Dialer {
	return nss.Dialer{System: h.Names(), Timeout: timeout}
}

// Zone reads the call's time zone. time.Local is the one that the agent started in.
func (h *Host) Zone() *time.Location { return localzone.Of(h.LookupEnv) }

// Abs resolves a path against the call's working folder.
func (h *Host) Abs(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(h.req.Dir, path)
	}
	if abs, err := filepath.Abs(path); err == nil {
		return abs
	}
	return path
}

// Expand replaces $NAME, ${NAME} and a leading ~ or ~user. What is not defined stays as written.
func (h *Host) Expand(path string) string { return h.ExpandUser(h.expandVars(path)) }

// ExpandUser replaces a leading ~ or ~user.
func (h *Host) ExpandUser(path string) string {
	return pypath.ExpandUserIn(h.Names(), path, h.LookupEnv)
}

func (h *Host) expandVars(text string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "$")
		out.WriteString(before)
		if !found {
			return out.String()
		}
		name, length := variableAt(after)
		if content, ok := h.LookupEnv(name); ok {
			out.WriteString(content)
		} else {
			out.WriteString("$" + after[:length])
		}
		text = after[length:]
	}
}

// variableAt reads the name that follows a dollar sign, and says how much text it takes up.
func variableAt(text string) (name string, length int) {
	if end := strings.IndexByte(text, '}'); end > 0 && text[0] == '{' {
		return text[1:end], end + 1
	}
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
	})
	length = len(text) - len(rest)
	return text[:length], length
}
