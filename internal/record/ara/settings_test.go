package ara

import (
	"crypto/tls"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"muster/internal/base/process"
	"muster/internal/record/history/keep/keeptest"
	"muster/internal/run/event/eventtest"
	"muster/test/testenv"
)

// guarded serves a handler to holders of client.pem, and returns the folder with the certificates.
func guarded(t *testing.T, handler http.Handler) (url, dir string) {
	testenv.NeedProgram(t, "openssl")
	cmd := exec.Command("sh", "-ec", `
		for name in server client other; do
			openssl req -x509 -newkey ed25519 -nodes -subj /CN=$name -addext subjectAltName=IP:127.0.0.1 -keyout $name.key -out $name.pem
		done
		cat client.pem client.key >both.pem; mkdir hashed; cp server.pem hashed; openssl rehash hashed`)
	cmd.Dir = t.TempDir()
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	pair, err := tls.LoadX509KeyPair(cmd.Dir+"/server.pem", cmd.Dir+"/server.key")
	if err != nil {
		t.Fatal(err)
	}
	clients, err := readAuthorities(cmd.Dir + "/client.pem")
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewUnstartedServer(handler)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: clients, ClientAuth: tls.RequireAndVerifyClientCert}
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	t.Cleanup(server.Close)
	return server.URL, cmd.Dir
}

// settings takes variables, and keys of [ara], as NAME=value.
func settings(dir, words string) Settings {
	all := process.Environment{Dir: dir, Variables: append(strings.Fields(words), "PATH=")}
	return Settings{Process: all, INI: func(section, key string) (string, bool) { return all.Lookup(section + "." + key) }}
}

func TestTLSSettings(t *testing.T) {
	url, dir := guarded(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, `{"id": 1}`) }))
	const client, unknown = " ARA_API_CERT=both.pem", "unknown authority"
	for words, want := range map[string]string{
		"ARA_API_CA=server.pem ARA_API_CERT=client.pem ARA_API_KEY=client.key": "",
		"ara.api_ca=server.pem ara.api_cert=client.pem ara.api_key=client.key": "",
		"ARA_API_CA=server.pem ara.api_ca=other.pem" + client:                  "",
		"ARA_API_CA=hashed" + client:                                           "",
		"REQUESTS_CA_BUNDLE=server.pem" + client:                               "",
		"ARA_API_INSECURE=yes" + client:                                        "",
		"ara.api_insecure=True" + client:                                       "",
		"ARA_API_INSECURE=no ara.api_insecure=True" + client:                   unknown,
		"ARA_API_INSECURE=yes ARA_API_CA=other.pem" + client:                   unknown,
		client:                    unknown,
		"ARA_API_CA=server.pem":   "/api/v1/playbooks", // the words depend on when the server hangs up
		"ARA_API_CA=absent":       "ARA_API_CA, or api_ca in [ara]: open",
		"ARA_API_CA=server.key":   "no PEM certificate",
		"ARA_API_CERT=client.pem": "in that file or in api_key",
		"ARA_API_KEY=client.key":  "needs its certificate",
		"ARA_API_INSECURE=maybe":  "true or false",
		"ARA_API_TIMEOUT=soon":    "number of seconds",
	} {
		server, err := ParseServer(url, settings(dir, words))
		if err == nil {
			recorder := NewRecorder(server)
			eventtest.Mixed(keeptest.Full(recorder))
			err = recorder.Close(t.Context())
		}
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", words, err, want)
		}
	}
}
