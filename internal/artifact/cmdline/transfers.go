package cmdline

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"muster/internal/host/module/hook"
)

// Transfer is what curl or wget says about a Download.
type Transfer struct {
	// Each header is NAME: VALUE, and each of Proxies is an entry such as https_proxy=URL.
	Headers, Proxies []string
	// Saved says that the answer goes to a file or to a program that uses it whole, and is not just printed or searched.
	Saved bool
	// Discarded says that it goes to /dev/null, and Run that a shell runs it.
	Discarded, Run bool
	// Decompress undoes a Content-Encoding, and TakesName lets a redirect name the file.
	Decompress, TakesName bool
	// Netrc says that the program would look for a login in .netrc.
	Netrc bool
	// Challenged says that the login waits for the server to say how it wants it.
	Challenged bool
	// IfNewer says that a file which is newer than the server's stays.
	IfNewer bool
	// File is the one that gets the answer, if that is known, from where the script started.
	File string

	// substituted says that the answer becomes a word of the script. file is where it goes, or "-" for the output.
	substituted bool
	file        string
}

func (t *Transfer) goesTo(file string, output sink) {
	switch t.file = file; file {
	case "-", "/dev/stdout":
		t.file, t.Saved, t.Run, t.substituted = "-", output >= toFile, output == toShell, output == toVariable
	case "/dev/null":
		t.Discarded = true
	default:
		t.Saved = true
	}
}

// fetches notes the file that a lone download makes, or returns it as the output.
func (r *reader) fetches(found []Mention, s setting) ([]Mention, Input) {
	if len(found) != 1 || found[0].Verb != Download || found[0].file == "" {
		return found, Input{}
	}
	content := Input{URL: found[0].Reference}
	if found[0].File = s.file; found[0].file == "-" {
		return found, content
	}
	found[0].File = r.path(found[0].file)
	r.written[found[0].File] = content
	return found, Input{}
}

// bareAddress matches one that leaves http:// out, such as get.example.com/install.
var bareAddress = regexp.MustCompile(`^[\w-]+(\.[\w-]+)*(:\d+)?(/|$)`)

// downloads returns a mention for each operand that is a web address, or else for each that may be. describe gives the nth.
func downloads(program string, operands []argument, describe func(nth int, name string) Mention) (found []Mention) {
	isWeb := func(a argument) bool {
		scheme, _, _ := strings.Cut(strings.ToLower(a.text), "://")
		return scheme != strings.ToLower(a.text) && (scheme == "http" || scheme == "https")
	}
	spelledOut := slices.ContainsFunc(operands, isWeb)
	for _, operand := range operands {
		address := operand.text
		name, _, _ := strings.Cut(path.Base(address), "?")
		m := describe(len(found), name)
		switch {
		case isWeb(operand) || !spelledOut && strings.HasPrefix(address, Hole):
		case !spelledOut && bareAddress.MatchString(address):
			address = "http://" + address
		case strings.Contains(address, "://") && !strings.HasPrefix(address, "file:") && m.Saved:
			return unread(program)
		default:
			continue
		}
		m.Reference, m.Written, m.Holder = address, operand.text, operand.at
		found = append(found, m)
	}
	return found
}

func proxies(address string) []string {
	return []string{"http_proxy=" + address, "https_proxy=" + address}
}

func header(name, content string) []string {
	if content == "" {
		return nil
	}
	return []string{name + ": " + content}
}

const (
	curlValued = `abstract-unix-socket alt-svc aws-sigv4 cacert capath E cert cert-type ciphers K config connect-timeout connect-to
		C continue-at b cookie c cookie-jar create-file-mode crlfile curves d data data-ascii data-binary data-raw data-urlencode delegation
		dns-interface dns-ipv4-addr dns-ipv6-addr dns-servers doh-url D dump-header engine etag-compare etag-save expect100-timeout F form
		form-string happy-eyeballs-timeout-ms H header hsts interface json keepalive-time key key-type libcurl limit-rate local-port
		max-filesize max-redirs m max-time netrc-file noproxy oauth2-bearer o output output-dir parallel-max pass pinnedpubkey preproxy proto
		proto-default proto-redir x proxy proxy-cacert proxy-capath proxy-cert proxy-header proxy-key U proxy-user proxy1.0 r range rate
		e referer X request request-target resolve retry retry-delay retry-max-time socks4 socks4a socks5 socks5-hostname Y speed-limit
		y speed-time stderr z time-cond tls-max tls13-ciphers trace trace-ascii unix-socket T upload-file url url-query u user A user-agent
		w write-out variable`
	curlSends = "d data data-ascii data-binary data-raw data-urlencode json F form form-string T upload-file"
	// curlAlone are the options with which only the host's own curl can make the request, or that print the server's own headers.
	curlAlone = `E cert cacert capath crlfile pinnedpubkey netrc-file ntlm negotiate aws-sigv4 interface request-target url-query variable
		socks4 socks4a socks5 socks5-hostname preproxy U proxy-user c cookie-jar i include show-headers D dump-header next : proto-default`
)

// curl leaves out requests that are not plain downloads, and those that preflight could not repeat faithfully.
func curl(words []string, output sink) []Mention {
	a := parse(words, curlValued)
	if a.firstOf(curlSends) != "" || cmp.Or(a.one("X", "request"), "GET") != "GET" || a.firstOf("I head unix-socket abstract-unix-socket V version h help") != "" {
		return nil
	} else if a.has("K", "config") {
		return unread("curl")
	}
	common := Mention{Login: a.one("u", "user"), Insecure: a.has("k", "insecure"), Call: Call{Obstacle: curlObstacle(a)}}
	common.Decompress, common.Netrc = a.has("compressed"), a.has("n", "netrc", "netrc-optional")
	common.IfNewer, common.Challenged = a.has("z", "time-cond"), a.has("digest", "anyauth")
	common.Headers = slices.Concat(header("User-Agent", a.one("A", "user-agent")), header("Referer", a.one("e", "referer")),
		header("Cookie", a.one("b", "cookie")), a.all("H", "header"))
	if token := a.one("oauth2-bearer"); token != "" {
		common.Headers = append(common.Headers, "Authorization: Bearer "+token)
	}
	if a.has("x", "proxy") {
		common.Proxies = proxies(a.one("x", "proxy"))
	}
	if a.has("noproxy") {
		common.Proxies = append(common.Proxies, "no_proxy="+a.one("noproxy"))
	}
	common.Offline = []hook.Edit{a.adding(curlOffline(a)...)}
	operands := append(a.operands, a.given("url")...)
	slices.SortFunc(operands, func(x, y argument) int { return x.at - y.at })
	// Each -o or -O belongs to one address, in order.
	files := a.given("o", "output", "O", "remote-name")
	found := downloads("curl", operands, func(nth int, name string) Mention {
		m, file := common, "-"
		if nth < len(files) {
			file = cmp.Or(files[nth].text, name)
		} else if a.has("remote-name-all") {
			file = name
		}
		if file != "-" {
			file = Within(a.one("output-dir"), file)
		}
		// Without --fail curl succeeds on an error page, which does harm only when that is taken for the file.
		m.goesTo(file, output)
		m.Tolerated = !m.Saved && !a.has("f", "fail", "fail-with-body")
		return m
	})
	saved := slices.ContainsFunc(found, func(m Mention) bool { return m.Saved })
	patterned := !a.has("g", "globoff") && slices.ContainsFunc(found, func(m Mention) bool { return curlPattern.MatchString(m.Reference) })
	switch {
	case !patterned && !a.has("resolve", "connect-to"):
		return found
	case saved:
		return unread("curl")
	}
	return nil
}

// curlPattern matches the {a,b} and [1-9] that curl makes many addresses of.
var curlPattern = regexp.MustCompile(`\{.*\}|\[\w+-\w+(:\d+)?\]`)

func curlObstacle(a arguments) string {
	cookie, report := a.one("b", "cookie"), a.one("w", "write-out")
	switch option := a.firstOf(curlAlone); {
	case option != "":
		return "curl's " + option
	case cookie != "" && !strings.Contains(cookie, "=") || slices.ContainsFunc(a.all("H", "header"), func(h string) bool { return strings.HasPrefix(h, "@") }):
		return "the file on the host that has its headers or cookies"
	case strings.Contains(report, "url") || strings.Contains(report, "remote_") || strings.Contains(report, "header"):
		return "curl's --write-out, which asks about the server"
	}
	return ""
}

// curlOffline returns the options that let curl talk to the loopback address. Old releases lack those that are not always given.
func curlOffline(a arguments) []string {
	options := []string{"--noproxy", "127.0.0.1"}
	if a.has("proto") {
		options = append(options, "--proto", "=http")
	}
	if a.has("6", "ipv6") {
		options = append(options, "-4")
	}
	if a.has("http2-prior-knowledge", "http3", "http3-only") {
		options = append(options, "--http1.1")
	}
	return options
}

const (
	wgetValued = `e execute o output-file a append-output report-speed i input-file B base config rejected-log t tries retry-on-http-error
		O output-document start-pos progress T timeout dns-timeout connect-timeout read-timeout w wait waitretry Q quota bind-address limit-rate
		restrict-file-names prefer-family user password use-askpass local-encoding remote-encoding P directory-prefix cut-dirs http-user
		http-password default-page header compression proxy-user proxy-password referer U user-agent load-cookies save-cookies post-data
		post-file method body-data body-file secure-protocol certificate certificate-type private-key private-key-type ca-certificate
		ca-directory crl-file pinnedpubkey ciphers warc-file l level A accept R reject accept-regex reject-regex D domains exclude-domains
		I include-directories X exclude-directories max-redirect n Y`
	wgetAlone = `certificate ca-certificate ca-directory crl-file pinnedpubkey load-cookies save-cookies use-askpass bind-address config
		proxy-user x force-directories save-headers warc-file b background 6 inet6-only E adjust-extension`
)

func wget(words []string, output sink) []Mention {
	// -nv, -nc and the like are -n with a value.
	a := parse(words, wgetValued)
	if a.firstOf("spider post-data post-file body-data body-file V version h help") != "" || !strings.EqualFold(cmp.Or(a.one("method"), "GET"), "GET") {
		return nil
	} else if a.firstOf("i input-file r recursive m mirror p page-requisites") != "" {
		return unread("wget")
	}
	common := Mention{Insecure: a.has("no-check-certificate", "no-check-cert")}
	if user := a.one("user", "http-user"); user != "" {
		common.Login = user + ":" + a.one("password", "http-password")
	}
	common.Headers = slices.Concat(header("User-Agent", a.one("U", "user-agent")), header("Referer", a.one("referer")), a.all("header"))
	common.Netrc, common.TakesName = !a.has("no-netrc"), a.has("trust-server-names")
	common.IfNewer, common.Challenged = a.has("N", "timestamping"), !a.has("auth-no-challenge")
	common.Decompress = a.has("compression") && a.one("compression") != "none"
	if option := a.firstOf(wgetAlone); option != "" {
		common.Obstacle = "wget's " + option
	}
	for _, setting := range a.all("e", "execute") {
		if setting = strings.ReplaceAll(setting, " ", ""); strings.Contains(setting, "_proxy=") && !strings.HasPrefix(setting, "use_") {
			common.Proxies = append(common.Proxies, setting)
		}
	}
	if a.has("no-proxy") {
		common.Proxies = proxies("")
	}
	// BusyBox's wget knows only this spelling of --no-proxy.
	common.Offline = []hook.Edit{a.adding("-Y", "off")}
	return downloads("wget", a.operands, func(_ int, name string) Mention {
		m := common
		m.goesTo(cmp.Or(a.one("O", "output-document"), Within(a.one("P", "directory-prefix"), name)), output)
		return m
	})
}
