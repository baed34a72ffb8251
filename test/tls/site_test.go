//go:build integration

// Package tls_test puts certificates and TLS servers to the native modules and to Ansible's own client.
package tls_test

import (
	"bufio"
	"cmp"
	"io"
	"os/exec"
	"strings"
	"testing"

	"muster/test/testenv"
)

// site is a server of OpenSSL's, with certificates made for it. Extensions are lines of OpenSSL's settings.
type site struct {
	// subject, key and digest are the server's. It has the extensions in leaf, after those of a well-made certificate.
	subject, key, digest, leaf string
	// root has the root's extensions, when they are not the usual. middle, if set, adds an authority with these as well.
	root, rootKey, middle string
	// then is a script that may change leaf.pem, sent.pem (the rest of the chain) or trusted.pem. It can call issue.
	then string
	// server has more options for s_server.
	server string
}

const (
	authority = "basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign\n"
	p256      = "-algorithm EC -pkeyopt ec_paramgen_curve:P-256"
	rsa2048   = "-algorithm RSA -pkeyopt rsa_keygen_bits:2048"
)

// issuing defines `issue NAME SUBJECT ISSUER EXTENSIONS [OPTION...]`, which makes NAME.pem and, unless it is there, NAME.key.
const issuing = `
issue() {
  name=$1 subject=$2 issuer=$3 extensions=$4; shift 4
  [ -e $name.key ] || openssl genpkey ` + p256 + ` -out $name.key
  if [ $issuer = $name ]; then set -- -key $name.key "$@"; else set -- -force_pubkey $name.pub -CA $issuer.pem -CAkey $issuer.key "$@"; fi
  [ $issuer = $name ] || openssl pkey -in $name.key -pubout -out $name.pub
  if [ "$extensions" != none ]; then printf '%s\n' "$extensions" >$name.ext; set -- -extfile $name.ext "$@"; fi
  openssl x509 -new -subj "$subject" -days 2 -out $name.pem "$@"
}
`

// build returns a folder with the certificates.
func (s site) build(t *testing.T) string {
	testenv.NeedProgram(t, "openssl")
	dir := t.TempDir()
	cmd := exec.Command("sh", "-ec", issuing+`
		[ -z "$KEY" ] || openssl genpkey $KEY -out leaf.key
		[ -z "$ROOT_KEY" ] || openssl genpkey $ROOT_KEY -out root.key
		issue root /CN=Root root "$ROOT"; cp root.pem trusted.pem; by=root
		[ -z "$MIDDLE" ] || { issue middle /CN=Middle root "$AUTHORITY$MIDDLE"; cp middle.pem sent.pem; by=middle; }
		issue leaf "$SUBJECT" $by "$LEAF" $DIGEST
		`+s.then)
	cmd.Dir, cmd.Env = dir, append(cmd.Environ(), "KEY="+s.key, "ROOT_KEY="+s.rootKey, "ROOT="+cmp.Or(s.root, authority), "AUTHORITY="+authority,
		"MIDDLE="+s.middle, "SUBJECT="+cmp.Or(s.subject, "/CN=web.corp.test"), "LEAF="+cmp.Or(s.leaf, "basicConstraints=CA:FALSE"), "DIGEST="+s.digest)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return dir
}

// serve starts s_server in dir, and returns the address that it says it listens on.
func (s site) serve(t *testing.T, dir, options string) string {
	// The reference's own OpenSSL has the same ciphers on every machine.
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `[ -e sent.pem ] && set -- -cert_chain sent.pem
		exec "$0" s_server -cert leaf.pem -key leaf.key -cipher ALL:@SECLEVEL=0 "$@" `+options+" "+s.server+" 2>&1", testenv.Ansible(t)+"/openssl")
	cmd.Dir = dir
	output, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	var said string
	for lines := bufio.NewScanner(output); lines.Scan(); said += lines.Text() + "\n" {
		if address, ok := strings.CutPrefix(lines.Text(), "ACCEPT"); ok {
			go func() { _, _ = io.Copy(io.Discard, output) }()
			return strings.TrimSpace(address)
		}
	}
	t.Fatalf("s_server ended:\n%s", said)
	return ""
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
