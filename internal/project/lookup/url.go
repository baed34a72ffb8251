package lookup

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/download"
	"muster/internal/template/jinja"
)

// Web stands between the url lookup and the servers, for a lock file or a preflight.
type Web interface {
	// Get answers in the server's place. It returns neither a reply nor an error to let the lookup ask.
	Get(*jinja.Call, download.Request) (*download.Reply, error)
}

// Foresight is a Web that lets the lookup ask no server, so that it may run in a rehearsal.
type Foresight interface {
	Web
	// Awaits hears of a request that is not known before the run.
	Awaits(*jinja.Call, value.Unknown)
}

func (s Sources) urlLookup() jinja.Lookup {
	foresight, foresees := s.Web.(Foresight)
	lookup := s.define(foresees, eachText(fetch))
	if foresees {
		lookup.Awaits = foresight.Awaits
	}
	return lookup
}

type urlOptions struct {
	download.Options
	SplitLines bool    `arg:"split_lines" default:"true"`
	Username   string  `arg:"username"`
	Password   string  `arg:"password,no_log"`
	Timeout    float64 `arg:"timeout" default:"10"`
	Redirects  string  `arg:"follow_redirects" default:"urllib2"`
	UnixSocket string  `arg:"unix_socket"`
	CAPath     string  `arg:"ca_path"`
}

// urlSettings returns the options that the call leaves to a variable, the environment or ansible.cfg.
func (c call) urlSettings() *value.Dict {
	settings := value.NewDict()
	for option := range strings.FieldsSeq(`force timeout http_agent force_basic_auth follow_redirects use_gssapi use_netrc
		unix_socket ca_path unredirected_headers ciphers`) {
		key := strings.Replace(option, "http_agent", "agent", 1)
		name := "ansible_lookup_url_" + strings.Replace(key, "unredirected", "unredir", 1)
		if c.options.Has(option) {
			continue
		} else if v := c.variable(name); !value.IsNone(v) {
			settings.Set(option, v)
		} else if text, set := c.Config.Process.Lookup(strings.ToUpper(name)); set {
			settings.Set(option, value.String(text))
		} else if text, set := c.Config.INI("url_lookup", key); set {
			settings.Set(option, value.String(text))
		}
	}
	return settings
}

func fetch(c call, address string) ([]value.Value, error) {
	var o urlOptions
	if err := c.bind(&o, c.urlSettings()); err != nil {
		return nil, err
	}
	request := download.Request{
		Options: o.Options, URL: address, Method: http.MethodGet, Username: o.Username, Password: o.Password,
		Timeout: time.Duration(o.Timeout * float64(time.Second)), Redirects: o.Redirects, UnixSocket: o.UnixSocket, CAPath: o.CAPath,
	}
	reply, err := c.get(request)
	if err != nil {
		return nil, err
	}
	defer reply.Close()
	if !reply.OK() {
		return nil, fmt.Errorf("Received HTTP error for %s : %s", credential.MaskURL(address), reply.Msg())
	}
	body, err := readAll(reply)
	if o.SplitLines {
		return splitLines(body), err
	}
	return one(value.String(body)), err
}

func (c call) get(request download.Request) (reply *download.Reply, err error) {
	if c.Web != nil {
		if reply, err = c.Web.Get(c.Call, request); reply != nil || err != nil {
			return reply, err
		}
	}
	if err := request.Supported(); err != nil {
		return nil, err
	}
	python, _ := value.AsString(c.variable("ansible_playbook_python"))
	reply, err = request.Do(c.Ctx, module.NewHost(&module.Request{Python: python}))
	if needs, ok := errors.AsType[*download.NeedsOpenSSL](err); ok {
		return nil, module.UsePython(needs.Obstacle())
	} else if err != nil && strings.Contains(strings.ToLower(err.Error()), "certificate") {
		return nil, fmt.Errorf("Error validating the server's certificate for %s: %w", credential.MaskURL(request.URL), err)
	} else if err != nil {
		return nil, fmt.Errorf("Failed lookup url for %s : %w", credential.MaskURL(request.URL), err)
	}
	return reply, nil
}

// urlUse matches a use of the url lookup, or of one that renders a file which may use it.
var urlUse = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\(\s*\\?['"]+(ansible\.\w+\.)?(url|template)\\?['"]|with_(ansible\.\w+\.)?url\b`)
})

// MayFetch reports whether the templates in a text may make a request.
func MayFetch(text string) bool {
	hints := []string{`url'`, `url"`, `url\`, "with_url", ".url:", `template'`, `template"`}
	return slices.ContainsFunc(hints, func(hint string) bool { return strings.Contains(text, hint) }) && urlUse().MatchString(text)
}
