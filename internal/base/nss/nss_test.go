package nss

import (
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"muster/test/testenv"
)

// standIn is a machine whose getent prints answer, and leaves a mark. test/answers has the real one.
func standIn(t *testing.T, nsswitch, answer string) (s System, asked func() bool) {
	s.Root = t.TempDir()
	for path, text := range map[string]string{
		"/etc/nsswitch.conf": nsswitch,
		"/etc/passwd":        "root:x:0:0::/root:/bin/sh\n#gone:x:5:5:::\nbroken:x\nann:x:1000:100::/home/ann:/bin/sh\n",
		"/etc/group":         "staff:x:50:joann,ann\n",
		"/etc/hosts": "127.0.0.1 localhost\n::1 localhost\n10.0.0.1 web Web.test # other\n10.0.0.1 late.test\n" +
			"10.0.0.2 twice\n10.0.0.3 twice\n127.0.0.2 local\n127.0.0.1 local\n",
		"/answer": answer,
	} {
		testenv.WriteFile(t, s.Root+path, text)
	}
	if answer != "no getent" {
		testenv.WriteFile(t, s.Root+"/usr/bin/getent", "#!/bin/sh\ncd "+s.Root+"; : >asked; grep . answer || exit 2")
	}
	return s, func() bool {
		_, err := os.Stat(s.Root + "/asked")
		return err == nil
	}
}

func TestUsers(t *testing.T) {
	const directory = "ann@corp:*:7:7:::"
	for _, tc := range []struct {
		sources, name, answer, uid string
		asks                       bool
	}{
		{"files sss", "ann", directory, "1000", false},
		{"compat systemd", "ann", directory, "1000", false},
		{"files [ SUCCESS = merge ] sss", "ann", directory, "1000", false},
		{"files # sss", "Ann", directory, "", false},
		{"files", "broken", "", "", false},
		{"files", "#gone", "", "", false},
		{"files sss", "", directory, "", false},
		{"files sss", "Ann", directory, "7", true},
		{"files sss", "Ann", "", "", true},
		{"files[SUCCESS=continue]sss", "ann", directory, "7", true},
		{"sss files", "ann", directory, "7", true},
		{"sss files", "root", directory, "0", false},
		{"sss files", "ann", "no getent", "1000", false},
		{"sss files", "a\x00b", directory, "", false},
		{"ldap", "ann", "", "", true},
		{"", "ann", "", "", true},
	} {
		s, asked := standIn(t, "passwd: "+tc.sources, tc.answer)
		if uid := s.Open("passwd").ByName(t.Context(), tc.name).Text(ID); uid != tc.uid || asked() != tc.asks {
			t.Errorf("%+v: got %q, asked %v", tc, uid, asked())
		}
	}
}

func TestGroups(t *testing.T) {
	for sources, want := range map[string]string{"files": "staff", "files [SUCCESS=merge] systemd": "staff", "files sss": "web admins"} {
		s, _ := standIn(t, "group: "+sources, "others:*:8:joann\nweb admins:*:9:ann")
		if groups := s.Groups(t.Context(), "ann"); len(groups) != 1 || groups[0][Name] != want {
			t.Errorf("%s: got %v", sources, groups)
		}
		if settled := s.Open("group").FromFile("staff") != nil; settled == strings.Contains(sources, "merge") {
			t.Errorf("%s: the file settles the members: %v", sources, settled)
		}
	}
}

func TestAddresses(t *testing.T) {
	const answer = "10.0.0.3 STREAM twice\n10.0.0.3 DGRAM\n10.0.0.2 STREAM"
	for _, tc := range []struct {
		sources, host, answer, want string
		asks                        bool
	}{
		{"files dns", "10.1.1.1", answer, "[10.1.1.1]", false},
		{"files dns", "web.TEST", answer, "[10.0.0.1]", false},
		{"files dns", "localhost", answer, "[::1 127.0.0.1]", false},
		{"files dns", "twice", answer, "[10.0.0.3 10.0.0.2]", true},
		{"files dns", "twice", "no getent", "[10.0.0.2 10.0.0.3]", false},
		{"myhostname files", "web", answer, "[10.0.0.3 10.0.0.2]", true},
		{"myhostname", "web", "", "[]", true},
		{"files", "other", "", "[]", true},
	} {
		s, asked := standIn(t, "hosts: "+tc.sources, tc.answer)
		found, err := s.Addresses(t.Context(), tc.host)
		unknown, _ := errors.AsType[*net.DNSError](err)
		if fmt.Sprint(found) != tc.want || asked() != tc.asks || (len(found) == 0) != (unknown != nil && unknown.IsNotFound) {
			t.Errorf("%+v: got %v and %v, asked %v", tc, found, err, asked())
		}
	}
}

func TestFullName(t *testing.T) {
	s, _ := standIn(t, "hosts: files", "")
	for host, want := range map[string]string{"web": "Web.test", "late.test": "Web.test", "localhost": "localhost", "unknown": "unknown"} {
		if got := s.FullName(t.Context(), host); got != want {
			t.Errorf("%s: got %s, want %s", host, got, want)
		}
	}
}

func TestDialTriesEachAddress(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	s, _ := standIn(t, "hosts: files", "")
	for _, host := range []string{"localhost", "local"} {
		conn, err := Dialer{System: s}.DialContext(t.Context(), "tcp", host+":"+port)
		if err != nil {
			t.Fatal(err)
		}
		conn.Close()
	}
	if _, err := (Dialer{System: s}).DialContext(t.Context(), "tcp", "localhost:0"); !errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestARefusedQuestionIsNotAsked(t *testing.T) {
	s, asked := standIn(t, "passwd: files ldap\nhosts: files dns", "bob:*:7:7:::")
	refusals := 0
	s.MayAsk = func() bool { refusals++; return false }
	users := s.Open("passwd")
	if users.ByName(t.Context(), "ann") == nil || s.FullName(t.Context(), "web") != "Web.test" || refusals != 0 {
		t.Errorf("names that are in the files were not found there, after %d refusals", refusals)
	}
	if users.ByName(t.Context(), "bob") != nil || s.FullName(t.Context(), "other.test") != "other.test" || refusals != 2 || asked() {
		t.Errorf("after %d refusals, getent was asked: %v", refusals, asked())
	}
}
