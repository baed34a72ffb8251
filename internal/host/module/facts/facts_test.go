package facts

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"muster/internal/base/value"
	"muster/internal/host/module"
)

// probeOf returns a probe of a host that has only the given files.
func probeOf(t *testing.T, files map[string]string) *probe {
	root := t.TempDir()
	for path, text := range files {
		if err := os.MkdirAll(filepath.Dir(root+path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(root+path, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return newProbe(t.Context(), module.NewHost(&module.Request{}), root)
}

func expect(t *testing.T, got any, want string) {
	t.Helper()
	parsed, err := value.ParseJSON(want)
	if err != nil {
		t.Fatal(err)
	}
	if !value.Equal(value.From(got), parsed) {
		t.Errorf("got  %s\nwant %s", value.Repr(value.From(got)), value.Repr(parsed))
	}
}

// The facts in distributions.json are what Ansible reports in a root folder that holds only each case's files.
func TestDistributionsAgreeWithAnsible(t *testing.T) {
	text, err := os.ReadFile("testdata/distributions.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases map[string]struct {
		Files map[string]string
		Facts json.RawMessage
	}
	if err := json.Unmarshal(text, &cases); err != nil {
		t.Fatal(err)
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) { expect(t, probeOf(t, c.Files).distribution(), string(c.Facts)) })
	}
}

func TestPackageManagerOfRedHat(t *testing.T) {
	for programs, want := range map[string]string{"yum": "yum", "yum dnf": "dnf", "microdnf": "dnf", "rpm": "unknown"} {
		files := map[string]string{"/etc/redhat-release": "CentOS Linux release 7.9.2009 (Core)"}
		for program := range strings.FieldsSeq(programs) {
			files["/usr/bin/"+program] = ""
		}
		if got := probeOf(t, files).packageManager(); got != want {
			t.Errorf("with %s: got %s", programs, got)
		}
	}
}

func TestSubsets(t *testing.T) {
	for subset, want := range map[string]string{
		"!all !min":                    "",
		"!all !min network":            "platform distribution network",
		"!min !all mounts":             "platform hardware",
		"!all !min !network dns":       "dns",
		"!all !min user_id !user":      "user",
		"!min !all pkg_mgr is_chroot":  "distribution chroot pkg_mgr",
		"!min virtual !virtual facter": "virtual facter",
	} {
		chosen, err := chooseCollectors(strings.Fields(subset))
		var names []string
		for _, c := range chosen {
			names = append(names, c.name)
		}
		if got := strings.Join(names, " "); got != want || err != nil {
			t.Errorf("%s: got %q, %v; want %q", subset, got, err, want)
		}
	}
	if _, err := chooseCollectors([]string{"nonsense"}); err == nil || !strings.HasPrefix(err.Error(), "Bad subset 'nonsense'") {
		t.Errorf("an unknown subset gave %v", err)
	}
}

func TestLocalFacts(t *testing.T) {
	dir := t.TempDir()
	const ini = "[DEFAULT]\nsite = a\n[App]\nPort: 80\nurl = %(site)s:%(port)s\nlong = one\n  two"
	for name, text := range map[string]string{
		"json.fact": `{"n": [1]}`, "ini.fact": ini, "windows.fact": "\ufeff" + strings.ReplaceAll(ini, "\n", "\r\n"),
		"bad.fact": "no section", "other.txt": "x",
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.WriteFile(dir+"/script.fact", []byte("#!/bin/sh\necho '{\"ran\": true}'"), 0o755); err != nil {
		t.Fatal(err)
	}
	args := value.NewDict().Set("gather_subset", value.String("!all,!min,local")).Set("fact_path", value.String(dir)).Set("filter", value.String("local"))
	result := module.Run(t.Context(), Setup(), &module.Request{Args: args}).Result
	app := `{"App": {"site": "a", "port": "80", "url": "a:80", "long": "one\ntwo"}}`
	expect(t, result.Dict("ansible_facts"), `{"ansible_local": {"json": {"n": [1]}, "ini": `+app+`, "windows": `+app+`, "script": {"ran": true},
		"bad": "error loading facts as JSON or ini - please check content: `+dir+`/bad.fact"}}`)
}

func TestProcessors(t *testing.T) {
	thread := func(id, socket string) string {
		return "processor: " + id + "\nvendor_id: V\nmodel name: M\nphysical id: " + socket + "\nsiblings: 2\ncpu cores: 1\n\n"
	}
	counts := func(f cpuFacts) []int64 { return []int64{f.Count, f.Cores, f.ThreadsPerCore, f.VCPUs} }
	expect(t, counts(parseCPUs(thread("0", "0")+thread("1", "0")+thread("2", "1")+thread("3", "1"), "x86_64", false)), "[2, 1, 2, 4]")
	expect(t, counts(parseCPUs("processor: 0\nBogoMIPS: 50\n\nprocessor: 1\nBogoMIPS: 50\n", "aarch64", false)), "[2, 1, 1, 2]")
	expect(t, counts(parseCPUs("vendor_id: IBM/S390\n# processors: 8\nmax thread id: 1\n", "s390x", false)), "[1, 4, 2, 8]")
}

func TestDiskWithPartition(t *testing.T) {
	p := probeOf(t, map[string]string{
		"/sys/block/sda/size": "4194304", "/sys/block/sda/queue/logical_block_size": "4096", "/sys/block/sda/queue/scheduler": "none [bfq]",
		"/sys/block/sda/sda1/size": "2048", "/sys/block/sda/sda1/start": "34", "/sys/block/sda/sda1/holders/dm-0/dm/name": "vg-root",
	})
	d := p.describeDisk("sda", deviceLinks{"uuids": {"sda1": {"abcd"}}}, nil)
	expect(t, []any{d.Size, d.Sectors, d.SchedulerMode}, `["2.00 GB", 524288, "bfq"]`)
	expect(t, d.Partitions, `{"sda1": {"links": {"uuids": ["abcd"]}, "holders": ["vg-root"], "sectors": 2048, "sectorsize": 512,
		"size": "1.00 MB", "start": "34", "uuid": "abcd"}}`)
}

func TestInnermostVirtualizationNamesTheHost(t *testing.T) {
	p := probeOf(t, map[string]string{"/.dockerenv": "", dmiDir + "sys_vendor": "QEMU", "/dev/kvm": ""})
	collectVirtual(p)
	expect(t, p.facts, `{"ansible_virtualization_type": "docker", "ansible_virtualization_role": "guest",
		"ansible_virtualization_tech_guest": ["container", "docker", "kvm"], "ansible_virtualization_tech_host": ["kvm"]}`)
}

func TestWeeksStartOnTheFirstMonday(t *testing.T) {
	for day, want := range map[int]string{1: "00", 4: "00", 5: "01", 365: "52"} {
		if got := dateTimeFacts(time.Date(2026, 1, day, 0, 0, 0, 0, time.UTC))["weeknumber"]; got != want {
			t.Errorf("day %d: got week %s, want %s", day, got, want)
		}
	}
}
