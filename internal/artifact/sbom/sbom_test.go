package sbom

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	cdx "github.com/CycloneDX/cyclonedx-go"
	purl "github.com/package-url/packageurl-go"
	"github.com/santhosh-tekuri/jsonschema/v6"

	. "muster/internal/artifact/imagetest"
	"muster/internal/artifact/lockfile"
	"muster/internal/base/diag"
)

// officialSchema is CycloneDX's own, which its Go module carries.
func officialSchema() *jsonschema.Schema {
	dir := strings.TrimSpace(string(Must(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go").Output())))
	const site = "http://cyclonedx.org/schema/"
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	for name, pattern := range map[string]string{"bom-1.6.schema.json": "bom-1.6.*json", "spdx.schema.json": "spdx.*json", "jsf-0.82.schema.json": "jsf-*json"} {
		text := Must(os.ReadFile(Must(filepath.Glob(filepath.Join(dir, "schema", pattern)))[0]))
		Must(0, compiler.AddResource(site+name, Must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))))
	}
	return compiler.MustCompile(site + "bom-1.6.schema.json")
}

func TestTheListIsValidAndNamesEachKind(t *testing.T) {
	sum := strings.Repeat("ab", 32)
	const sources = `
source apt debian-12-amd64 "deb http://deb.example/debian bookworm main"
source apt debian-12-arm64 "deb http://deb.example/debian bookworm main"
source apt ubuntu-24.04-amd64 "deb [trusted=yes] http://ubuntu.example/ noble main"
source dnf opensuse-leap-15-x86_64 "oss https://rpm.example/ https://rpm.example/"`
	schema := officialSchema()
	for line, want := range map[string]string{
		"package http://deb.example/debian/pool/g.deb SUM manager=apt name=g++ version=4:12.2-3 arch=arm64": "pkg:deb/debian/g%2B%2B@4:12.2-3?arch=arm64&distro=debian-12",
		"package http://ubuntu.example/pool/t.deb SUM manager=apt name=tree version=2.1 arch=amd64":         "pkg:deb/ubuntu/tree@2.1?arch=amd64&distro=ubuntu-24.04",
		"package http://other.example/t.deb SUM manager=apt name=tree version=2.1 arch=amd64":               "pkg:deb/unknown/tree@2.1?arch=amd64",
		"package hidden:0123 SUM manager=dnf name=vim version=2:9.0-1 arch=x86_64":                          "pkg:rpm/opensuse-leap/vim@9.0-1?arch=x86_64&distro=opensuse-leap-15&epoch=2",
		"package https://pypi.example/A_b-1-py3-none-any.whl SUM manager=pip name=A_b version=1":            "pkg:pypi/a-b@1?file_name=A_b-1-py3-none-any.whl",
		"image docker.io/library/nginx:1.27 linux/arm64 SUM":                                                "pkg:oci/nginx@SUM?arch=arm64&repository_url=docker.io/library/nginx&tag=1.27",
		"image hidden:0123 linux/arm64 SUM":                                                                 "pkg:generic/image-abababababab?checksum=SUM",
		"file https://example.org/a%20b.tgz?license=hunter2 SUM":                                            "pkg:generic/a%20b.tgz?checksum=SUM&download_url=https://example.org/a%2520b.tgz",
		"file https://example.org/a.tgz?token=hunter2 SUM":                                                  "pkg:generic/file-abababababab?checksum=SUM",
		"index http://deb.example/debian/dists/bookworm/InRelease SUM manager=apt":                          "pkg:generic/InRelease?checksum=SUM&download_url=http://deb.example/debian/dists/bookworm/InRelease",
		"collection a.b SUM name=a.b version=1.0.0 from=https://me:hunter2@hub.example/api/":                "pkg:generic/a.b@1.0.0?checksum=SUM&download_url=https://hub.example/api/",
		"role web SUM name=web version=v1 from=git@git.example:ops/web.git commit=c0ffee":                   "pkg:generic/web@v1?vcs_url=git%2Bssh://git.example/ops/web.git%40c0ffee",
		"role own SUM name=own from=/home/hunter2/own":                                                      "pkg:generic/own?checksum=SUM",
	} {
		spell := strings.NewReplacer("SUM", "sha256:"+sum).Replace
		text := Must(Of(Must(lockfile.Parse(&diag.Source{Text: "version 2\n" + spell(line) + sources}))))
		if err := schema.Validate(Must(jsonschema.UnmarshalJSON(bytes.NewReader(text)))); err != nil || bytes.Contains(text, []byte("hunter2")) {
			t.Errorf("%s has a secret, or is not valid: %v", text, err)
		}
		var bom cdx.BOM
		Must(0, json.Unmarshal(text, &bom))
		wanted := Must(purl.FromString(spell(want)))
		if c := (*bom.Components)[0]; c.PackageURL != wanted.ToString() || (*c.Hashes)[0].Value != sum {
			t.Errorf("%s:\n got %s\nwant %s", line, c.PackageURL, wanted.ToString())
		}
	}
	if err := schema.Validate(Must(jsonschema.UnmarshalJSON(bytes.NewReader(Must(Of(lockfile.New(""))))))); err != nil {
		t.Errorf("an empty list is not valid: %v", err)
	}
}
