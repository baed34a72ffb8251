//go:build integration

package tls_test

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/network"
	"muster/test/testenv"
)

const apacheSettings = `ServerName localhost
Listen %s
PidFile pid
ErrorLog /proc/self/fd/2
LogLevel info
DocumentRoot www
LoadModule mpm_prefork_module /usr/lib/apache2/modules/mod_mpm_prefork.so
LoadModule authz_core_module /usr/lib/apache2/modules/mod_authz_core.so
LoadModule ssl_module /usr/lib/apache2/modules/mod_ssl.so
SSLEngine on
SSLCertificateFile leaf.pem
SSLCertificateKeyFile leaf.key
SSLCACertificateFile root.pem
<Location /private>
  SSLVerifyClient require
</Location>
`

// TestCertificateAskedForLater uses Apache, which asks after the handshake when only some paths need one.
func TestCertificateAskedForLater(t *testing.T) {
	apache := testenv.NeedProgram(t, "/usr/sbin/apache2")
	dir := site{subject: "/CN=localhost", then: "issue client /CN=Visitor root basicConstraints=CA:FALSE"}.build(t)
	testenv.WriteFile(t, dir+"/www/private", "welcome")
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	free.Close()
	testenv.WriteFile(t, dir+"/settings", fmt.Sprintf(apacheSettings, free.Addr()))
	cmd := exec.CommandContext(t.Context(), apache, "-X", "-d", dir, "-f", "settings")
	log, input, err := os.Pipe()
	must(t, err)
	defer log.Close()
	cmd.Stderr = input
	must(t, cmd.Start())
	input.Close()
	t.Cleanup(func() { _ = cmd.Wait() }) // the end of the test kills it
	var said string
	for lines := bufio.NewScanner(log); !strings.Contains(said, "compiled against"); said += lines.Text() + "\n" {
		if !lines.Scan() {
			t.Fatalf("Apache ended:\n%s", said)
		}
	}
	go func() { _, _ = io.Copy(io.Discard, log) }()

	args := value.From(map[string]any{
		"url": fmt.Sprintf("https://localhost:%d/private", free.Addr().(*net.TCPAddr).Port), "method": "POST", "body": "data", "use_proxy": false,
		"ca_path": dir + "/root.pem", "return_content": true,
	}).(*value.Dict)
	if result := module.Run(t.Context(), network.URI(), &module.Request{Args: args}).Result; result.Text("content") == "welcome" {
		t.Fatal("the server asks for no certificate")
	}
	args.Set("client_cert", value.String(dir+"/client.pem")).Set("client_key", value.String(dir+"/client.key"))
	if result := module.Run(t.Context(), network.URI(), &module.Request{Args: args}).Result; result.Text("content") != "welcome" {
		t.Errorf("the result is %s", value.Repr(result))
	}
}
