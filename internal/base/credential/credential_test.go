package credential

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for _, kind := range []struct {
		is      func(string) bool
		yes, no string
	}{
		{Name, "password db_password PGPASSWORD --api-key clientSecret ansible_become_pass dbpass rootpw pwd apikey APIKey secret_key_base " +
			"aws_secret_access_key license_key vault.token password2 Authorization password_hash wifi_psk secret_id credentials",
			"key name PWD OLDPWD bypass passed passive tokenizer password_file passwordFile update_password public_key apt_key token_url secret_name " +
				"PasswordAuthentication keyboard author passwordless_sudo key_id"},
		{Parameter, "key sig token private_token X-Amz-Signature X-Amz-Credential auth api_key jsessionid", "author version design arch keyword"},
		{Header, "Authorization Cookie X-Api-Key PRIVATE-TOKEN X-Auth-User X-JFrog-Art-Api", "Accept User-Agent Range If-Modified-Since"},
	} {
		for want, names := range map[bool]string{true: kind.yes, false: kind.no} {
			for name := range strings.FieldsSeq(names) {
				if kind.is(name) != want {
					t.Errorf("%s: want %v", name, want)
				}
			}
		}
	}
}

// check takes texts in which «…» is what has to be masked.
func check(t *testing.T, mask func(string) string, cases ...string) {
	t.Helper()
	for _, marked := range cases {
		var want strings.Builder
		for part := range strings.SplitSeq(marked, "»") {
			before, _, found := strings.Cut(part, "«")
			if want.WriteString(before); found {
				want.WriteString(Mask)
			}
		}
		got := mask(strings.NewReplacer("«", "", "»", "").Replace(marked))
		if got != want.String() || mask(got) != got {
			t.Errorf("%s\n got %s\nthen %s", marked, got, mask(got))
		}
	}
}

func TestURLs(t *testing.T) {
	cases := []string{
		"https://«me:pw»@example.org/a@b", "https://«token»@example.org", "redis://«:pw»@db:6379/0", "postgres://«me:p@ss»@db/x",
		"https://«me:p/w#»@example.org/x", "https://example.org/x?v=1&token=«abc»&sig=«d%2F»#top", "https://example.org/#access_token=«abc»",
		"jdbc:sqlserver://db;user=me;password=«pw»", "https://«{{ user }}:pw»@{{ host }}/",
		"ssh://git@example.org/x", "https://example.org:8443/@scope/x", "http://[::1]:80/a@b", "docker://nginx:1.2@sha256:ab",
		"https://example.org/?author=me&token=", "https://{{ user }}:{{ pw }}@host/?key={{ key }}", "nginx:1.2", "",
		"https://${USER}:${PASS}@host", "https://$USER:$DB_PASS@host", "http://%s:%s@%s/", "http://$HOST:$PORT/a@b", "http://example.org,me@example.org",
		"https://«me:$ecret»@host", "jdbc:mysql://db/x?allowPublicKeyRetrieval=true&auth=false", "https://example.org/?sort_key=name&monkey=a&appkey=«b»",
	}
	check(t, MaskURL, cases...)
	check(t, MaskText, cases...)
	if !InURL("https://example.org/?token=a") || InURL("https://example.org/?v=a") {
		t.Error("InURL disagrees with MaskURL")
	}
}

func TestText(t *testing.T) {
	check(t, MaskText,
		`Failed: 'https://«a:b»@x/' and "http://y/?key=«c»" too, mail me@example.org`,
		"amqp://«a:b»@one,amqp://«c:d»@two",
		"x\n-----BEGIN RSA PRIVATE KEY-----\n  «AAAA»\n  «BB==»\n-----END RSA PRIVATE KEY-----\ny",
		`{"k": "-----BEGIN PRIVATE KEY-----«\nAAAA\n»-----END PRIVATE KEY-----\n"}`,
		"-----BEGIN OPENSSH PRIVATE KEY-----\n«AAAA»",
		"grep -e '-----BEGIN PRIVATE KEY-----' file\nnext",
		"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----",
		"use «glpat-"+strings.Repeat("x", 20)+"», not glpat-short", "password: stays")
}

func TestPasswordsOfAccounts(t *testing.T) {
	check(t, MaskPasswords, "https://me:«pw»@host/ and redis://:«p@w»@db", "https://0123456789abcdef0123:x-oauth-basic@host", "https://token@host/?key=a:b")
}

func TestATokenIsFoundWhereverItStarts(t *testing.T) {
	for lead := range 60 {
		check(t, MaskText, strings.Repeat("ab ", 20)[:lead]+" «ghp_"+strings.Repeat("x", 20)+"»\\n«hvs."+strings.Repeat("y", 21)+"».")
	}
}

func TestSource(t *testing.T) {
	check(t, MaskSource,
		"db_password: «two words»\nuser: me", `{"token": «"a\"b"», "x": 1}`, "mysql --password=«pw» db", "secret = «two words»", "pass: «'it''s'»",
		"- token: >-\n    «one»\n\n    «two»\n    {{ three }}\n  user: me", "max_tokens: 5\nserver_tokens: off\nsecrets_backend: vault",
		"login --password «pw» --token «'x y'» --user me", "login --password-stdin host --token {{ t }} --password --force --token $T",
		"a=1 api_key=«'x y'» b=2", "Authorization: «Bearer abc»\r\n",
		`password: "{{ pw }}"`, "password: !vault |", "password={{ pw }}", "when: token == 'x'", "secrets:\n  - a", `password: ""`, "password_file: /x")
}

func TestAnyTextIsSafeToSearch(t *testing.T) {
	pieces := strings.Split(`://|http|@|:|/|?|&|=|token|{{|}}| |"|'|\|-----BEGIN |PRIVATE KEY|-----|END |ghp_|a|[|`+"\n|\xff", "|")
	random := rand.New(rand.NewPCG(1, 2))
	for range 20000 {
		var text string
		for range random.IntN(14) {
			text += pieces[random.IntN(len(pieces))]
		}
		if masked := MaskSource(text); strings.Count(masked, "\n") > strings.Count(text, "\n") || InURL(text) != (MaskURL(text) != text) {
			t.Fatalf("%q gives %q", text, masked)
		}
	}
}
