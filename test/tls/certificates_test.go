//go:build integration

package tls_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/network"
	"muster/test/testenv"
)

type visit struct {
	site
	// hosts are those that are asked for, separated by spaces.
	hosts string
	// client sends client.pem, and shows must be in the page.
	client, insecure bool
	shows            string
	// python marks what the native module leaves to Ansible's.
	python bool
}

func visits() map[string]visit {
	const (
		san        = "subjectAltName="
		permitted  = "nameConstraints=critical,permitted;"
		selfSigned = `issue leaf "$SUBJECT" leaf "$LEAF"`
		client     = "issue client /CN=Visitor root basicConstraints=CA:FALSE;"
		usual      = "web.corp.test WEB.Corp.test other.corp.test web.corp.test. a.web.corp.test corp.test a_b.corp.test 192.0.2.1"
	)
	return map[string]visit{
		"common name":                  {hosts: usual},
		"short common name":            {site: site{subject: "/CN=web"}, hosts: "web web.corp.test"},
		"two common names":             {site: site{subject: "/CN=other.corp.test/CN=web.corp.test"}, hosts: usual},
		"star in the common name":      {site: site{subject: "/CN=*.corp.test"}, hosts: usual},
		"address in the common name":   {site: site{subject: "/CN=192.0.2.1"}, hosts: usual},
		"common name beside a name":    {site: site{leaf: san + "DNS:other.corp.test"}, hosts: usual},
		"common name beside addresses": {site: site{leaf: san + "IP:192.0.2.1,IP:2001:db8::1,email:a@corp.test"}, hosts: usual + " 192.0.2.2 [2001:db8::1] [::ffff:192.0.2.1]"},
		"star":                         {site: site{leaf: san + "DNS:*.corp.test"}, hosts: usual + " xn--bcher-kva.corp.test"},
		"stars that match nothing":     {site: site{leaf: san + "DNS:*.test,DNS:w*.corp.test,DNS:*.*.corp.test,DNS:*.a_b.test,DNS:192.0.2.1"}, hosts: usual + " x.a_b.test"},

		"self-signed":                     {site: site{then: selfSigned + "; cp leaf.pem trusted.pem"}, hosts: usual},
		"self-signed and unknown":         {site: site{then: selfSigned}},
		"self-signed anew":                {site: site{then: selfSigned + "; cp leaf.pem trusted.pem; rm leaf.key;" + selfSigned}},
		"self-signed and unchecked":       {site: site{then: selfSigned}, insecure: true, hosts: "other"},
		"unknown root":                    {site: site{then: `issue trusted /CN=Other trusted "$ROOT"`}},
		"unknown root that is sent":       {site: site{then: `cp root.pem sent.pem; issue trusted /CN=Other trusted "$ROOT"`}},
		"another root of that name":       {site: site{then: `issue trusted /CN=Root trusted "$ROOT"`}},
		"root with another key ID":        {site: site{then: `issue root /CN=Root root "${ROOT}subjectKeyIdentifier=01:02"; cp root.pem trusted.pem`}},
		"root with another serial":        {site: site{leaf: "authorityKeyIdentifier=keyid,issuer:always", then: `issue root /CN=Root root "$ROOT"; cp root.pem trusted.pem`}},
		"chain":                           {site: site{middle: "#"}},
		"chain that is not sent":          {site: site{middle: "#", then: "rm sent.pem"}},
		"chain that is all trusted":       {site: site{middle: "#", then: "rm sent.pem; cat middle.pem leaf.pem >>trusted.pem"}},
		"only the middle is trusted":      {site: site{middle: "#", then: "cp middle.pem trusted.pem"}},
		"only the server is trusted":      {site: site{then: "cp leaf.pem trusted.pem"}},
		"chain that is too long":          {site: site{root: "basicConstraints=critical,CA:TRUE,pathlen:0\nkeyUsage=keyCertSign", middle: "#"}},
		"issued by a server":              {site: site{then: `issue sent /CN=Server root "$LEAF"; issue leaf "$SUBJECT" sent "$LEAF"`}, python: true},
		"expired":                         {site: site{digest: "-days -1"}},
		"expired root":                    {site: site{then: `issue root /CN=Root root "$ROOT" -days -1; cp root.pem trusted.pem`}},
		"negative serial":                 {site: site{digest: "-set_serial -5"}},
		"negative serial and unchecked":   {site: site{digest: "-set_serial -5"}, insecure: true},
		"version 1":                       {site: site{leaf: "none"}},
		"version 1 root":                  {site: site{root: "none", leaf: "authorityKeyIdentifier=issuer"}},
		"root without key usage":          {site: site{root: "basicConstraints=critical,CA:TRUE"}},
		"root that is not critical":       {site: site{root: "basicConstraints=CA:TRUE\nkeyUsage=keyCertSign"}},
		"root with only key usage":        {site: site{root: "keyUsage=keyCertSign"}, python: true},
		"no authority key ID":             {site: site{leaf: "authorityKeyIdentifier=none"}},
		"no subject":                      {site: site{subject: "/", leaf: san + "DNS:web.corp.test"}},
		"trust settings":                  {site: site{then: "openssl x509 -in root.pem -addtrust serverAuth -out trusted.pem"}, python: true},
		"unknown critical extension":      {site: site{leaf: "1.2.3.4=critical,ASN1:NULL"}, python: true},
		"for servers":                     {site: site{leaf: "extendedKeyUsage=serverAuth\nkeyUsage=digitalSignature\nnsCertType=server"}},
		"for clients":                     {site: site{leaf: "extendedKeyUsage=clientAuth"}},
		"for any purpose":                 {site: site{leaf: "extendedKeyUsage=anyExtendedKeyUsage"}},
		"for Netscape's clients":          {site: site{leaf: "nsCertType=client"}},
		"authority for mail":              {site: site{middle: "extendedKeyUsage=emailProtection"}},
		"permitted common name":           {site: site{middle: permitted + "DNS:corp.test"}},
		"common name that is not":         {site: site{middle: permitted + "DNS:orp.test"}},
		"excluded common name":            {site: site{middle: "nameConstraints=excluded;DNS:.corp.test"}},
		"name that is not permitted":      {site: site{middle: permitted + "DNS:other.test", leaf: san + "DNS:web.corp.test"}},
		"excluded name":                   {site: site{middle: "nameConstraints=excluded;DNS:corp.test", leaf: san + "DNS:web.corp.test"}},
		"address that is not permitted":   {site: site{middle: permitted + "IP:10.0.0.0/255.0.0.0", leaf: san + "IP:192.0.2.1"}, hosts: "192.0.2.1"},
		"constrained star in common name": {site: site{middle: permitted + "DNS:other.test", subject: "/CN=*.corp.test"}, python: true},
		"constrained subject":             {site: site{middle: "nameConstraints=permitted;dirName:d\n[d]\nO=Corp"}, python: true},

		"SHA-1":                   {site: site{digest: "-sha1"}, python: true},
		"SHA-1 and unchecked":     {site: site{digest: "-sha1"}, insecure: true},
		"RSA-1024":                {site: site{key: "-algorithm RSA -pkeyopt rsa_keygen_bits:1024"}, python: true},
		"RSA-1024 and unchecked":  {site: site{key: "-algorithm RSA -pkeyopt rsa_keygen_bits:1024"}, insecure: true},
		"RSA-PSS":                 {site: site{key: "-algorithm RSA-PSS"}, python: true},
		"Ed25519":                 {site: site{key: "-algorithm ed25519"}},
		"Ed448":                   {site: site{key: "-algorithm ed448"}, python: true},
		"Ed448 root":              {site: site{rootKey: "-algorithm ed448"}, python: true},
		"Brainpool root":          {site: site{rootKey: "-algorithm EC -pkeyopt ec_paramgen_curve:brainpoolP256r1"}, python: true},
		"X448":                    {site: site{server: "-groups X448"}, python: true},
		"DHE":                     {site: site{key: rsa2048, server: "-tls1_2 -cipher DHE-RSA-AES256-GCM-SHA384"}, python: true},
		"RSA key exchange":        {site: site{key: rsa2048, server: "-tls1_2 -cipher AES256-GCM-SHA384"}, python: true},
		"CBC with SHA-384":        {site: site{server: "-tls1_2 -cipher ECDHE-ECDSA-AES256-SHA384"}, python: true},
		"TLS 1.0":                 {site: site{server: "-tls1"}, python: true},
		"client":                  {site: site{then: client, server: "-Verify 1 -CAfile root.pem"}, client: true, shows: "CN=Visitor"},
		"client that has none":    {site: site{server: "-tls1_2 -Verify 1"}},
		"client that is unlisted": {site: site{then: client + `issue other /CN=Other other "$ROOT"`, server: "-Verify 1 -CAfile other.pem"}, client: true, shows: "CN=Visitor"},
		"client with Ed448":       {site: site{then: "openssl genpkey -algorithm ed448 -out client.key;" + client, server: "-Verify 1"}, client: true, python: true},
		"client never asked":      {site: site{then: client}, client: true},
		"client unasked in 1.3":   {site: site{then: client, server: "-tls1_3"}, client: true, python: true},
	}
}

// TestCertificates holds uri to Ansible's client under Python 3.12 and 3.14, whose rules differ.
func TestCertificates(t *testing.T) {
	oracles := []oracle{startOracle(t, testenv.ClassicAnsible(t)), startOracle(t, testenv.Ansible(t))}
	for name, v := range visits() {
		t.Run(name, func(t *testing.T) {
			dir := v.build(t)
			// Through a socket, any name reaches the server. A test's own folder has too long a path for one.
			place, err := os.MkdirTemp("", "tls")
			must(t, err)
			defer os.RemoveAll(place)
			v.serve(t, dir, "-www -unix "+place+"/s")
			for host := range strings.FieldsSeq(cmp.Or(v.hosts, "web.corp.test")) {
				args := map[string]any{"url": "https://" + host + "/", "unix_socket": place + "/s", "ca_path": dir + "/trusted.pem", "validate_certs": !v.insecure}
				if v.client {
					args["client_cert"], args["client_key"] = dir+"/client.pem", dir+"/client.key"
				}
				for _, o := range oracles {
					v.compare(t, o, args)
				}
			}
		})
	}
}

func (v visit) compare(t *testing.T, o oracle, args map[string]any) {
	request := &module.Request{Args: value.From(args).(*value.Dict).Set("return_content", value.Bool(true)), Python: o.python, HasOriginal: true}
	got, want := module.Run(t.Context(), network.URI(), request), o.ask(t, args)
	if v.python || got.Declined != "" {
		if v.python != (got.Declined != "") {
			t.Errorf("%s: left to Python for %q, with the result %s", args["url"], got.Declined, value.Repr(got.Result))
		}
		return
	}
	_, reason, _ := strings.Cut(want.Msg, "certificate verify failed: ")
	reason, _, _ = strings.Cut(reason, " (_ssl.c")
	if got.Result.Flag("failed") != (want.Msg != "") || !strings.Contains(got.Result.Text("msg"), reason) {
		t.Errorf("%s with %s gave %q, and in Ansible %q", args["url"], o.python, got.Result.Text("msg"), want.Msg)
	}
	if !strings.Contains(got.Result.Text("content"), v.shows) || !strings.Contains(want.Content, v.shows) {
		t.Errorf("the page should show %q:\n%s\nand in Ansible\n%s", v.shows, got.Result.Text("content"), want.Content)
	}
}

type outcome struct{ Content, Msg string }

type oracle struct {
	python   string
	requests *json.Encoder
	answers  *json.Decoder
}

func startOracle(t *testing.T, bin string) oracle {
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "python3"), "-B", "reference.py")
	cmd.Stderr = os.Stderr
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	return oracle{cmd.Path, json.NewEncoder(in), json.NewDecoder(bufio.NewReader(out))}
}

func (o oracle) ask(t *testing.T, args map[string]any) (answer outcome) {
	must(t, o.requests.Encode(args))
	must(t, o.answers.Decode(&answer))
	return answer
}
