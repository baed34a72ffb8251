package workload

import (
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"muster/internal/artifact/cmdline"
	"muster/internal/host/module"
)

type folder map[string]string

func (f folder) Read(name string) ([]byte, error) {
	if text, found := f[name]; found {
		return []byte(strings.ReplaceAll(text, "HOLE", module.Hole)), nil
	}
	return nil, fs.ErrNotExist
}

func (f folder) List(dir string, recursive bool) (names []string, err error) {
	for file := range f {
		if name, inside := strings.CutPrefix(file, strings.TrimSuffix(dir, "/")+"/"); inside && (recursive || path.Dir(name) == ".") {
			names = append(names, name)
		}
	}
	return names, nil
}

func describe(images []Image, rest []string, err error) string {
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, image := range images {
		words := slices.Concat([]string{image.Name, image.Platform}, module.When(image.Always, "always"), module.When(image.Buildable, "buildable"))
		lines = append(lines, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return strings.ReplaceAll(strings.Join(append(lines, rest...), "; "), module.Hole, "?")
}

func compose(files folder, command string) string {
	m := cmdline.Script(command, nil)[0]
	c, err := Compose(files, *m.Project, cmdline.Within("/p", m.Dir), m.Env)
	var built []string
	for _, name := range slices.Sorted(maps.Keys(c.Built)) {
		built = append(built, "builds "+name)
	}
	return describe(c.Images, built, err)
}

func TestWhichServicesACommandNeeds(t *testing.T) {
	files := folder{
		"/p/compose.yaml": `
x-base: &base {platform: linux/arm64}
include: [{path: other/c.yml}]
services:
  a: {image: "a:${A:-0}", depends_on: {b: {condition: service_started}}}
  b: {<<: *base, image: b, pull_policy: always}
  c: {image: c, profiles: [debug]}
  d: {build: ., profiles: [dev]}
  e: {build: ., image: e, profiles: [dev]}
  f: {extends: {file: other/c.yml, service: g}, pull_policy: never}`,
		"/p/compose.override.yml": "services: {a: {image: 'a:$A-over'}}",
		"/p/.env":                 "# note\r\nexport A = '1' # one\r\n",
		"/p/other/c.yml":          "services: {g: {image: 'g:${G}$A'}}",
		"/p/other/.env":           "G=2",
		"/p/prod.env":             "B=3\nA=\"${B}.1\"\nCOMPOSE_PROFILES=debug",
		"/p/reset.yml":            "services: {b: !reset null, g: {image: !reset null, build: .}}",
		"/p/sub/x":                "",
	}
	for command, want := range map[string]string{
		"docker compose up -d":                                       "a:1-over; b linux/arm64 always; g:21",
		"cd sub; A=9 docker-compose up --no-deps a":                  "a:9-over",
		"docker compose -f compose.yaml run --rm -e X=y a sh -c c":   "a:1; b linux/arm64 always",
		"docker compose --env-file prod.env up --pull missing":       "a:3.1-over; b linux/arm64; c; g:3.1; g:23.1",
		"docker compose --profile dev create d e":                    "e buildable; builds d",
		"docker compose up --build e":                                "builds e",
		"podman-compose --profile '*' pull":                          "a:1-over always; b linux/arm64 always; c always; e always buildable; g:21 always",
		"COMPOSE_FILE=compose.yaml:reset.yml docker compose up":      "a:1; builds g",
		"docker compose --project-directory other -f other/c.yml up": "g:2",
		"docker compose up --pull=never":                             "",
	} {
		if got := compose(files, command); got != want {
			t.Errorf("%s\n got %q\nwant %q", command, got, want)
		}
	}
}

func TestBadComposeFiles(t *testing.T) {
	for text, want := range map[string]string{
		"include: [compose.yml]":                   "includes or extends itself",
		"services: {a: {extends: a}}":              "extends itself",
		"services: {a: {image: '${A:?needed}'}}":   "the variable A is not set",
		"services: {a: {image: '${A'}}":            "not closed",
		"services: [a]":                            "compose.yml cannot be read",
		"services: HOLE":                           "not known before the run",
		"include: ['oci://r.example/project:1']":   "Compose itself fetches",
		"services: {a: {image: a, image: b}}\n\t}": "compose.yml cannot be read",
	} {
		if got := compose(folder{"/p/compose.yml": text}, "docker compose up"); !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestVariables(t *testing.T) {
	vars := variables{"SET": "s", "EMPTY": ""}
	got, err := vars.expand("$SET ${EMPTY:-a} ${EMPTY-b} ${NO-${SET}c} ${SET:+d} ${EMPTY:+e} ${EMPTY+f} ${EMPTY?} $$SET $NO. $")
	if want := "s a  sc d  f  $SET . $"; got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestImagesOfManifests(t *testing.T) {
	const containers = "{containers: [{image: a:1}]}"
	for text, want := range map[string]string{
		"kind: Pod\nspec: {initContainers: [{image: i:1}], containers: [{image: a}, {image: b:latest, imagePullPolicy: IfNotPresent}]}":    "i:1; a always; b:latest",
		"kind: Pod\nspec: {containers: [{image: a:1, imagePullPolicy: Always}, {image: b, imagePullPolicy: Never}, {image: 'r:5/c'}]}":     "a:1 always; r:5/c always",
		"---\n# none\n---\napiVersion: batch/v1\nkind: CronJob\nspec: {jobTemplate: {spec: {template: {spec: " + containers + "}}}}":       "a:1",
		"\ufeff{\n\t\"kind\": \"List\", \"items\": [{\"kind\": \"DaemonSet\", \"spec\": {\"template\": {\"spec\": " + containers + "}}}]}": "a:1",
		"kind: Pod\nx: &c {image: a:1}\nspec: {containers: [{<<: *c}], volumes: [{image: {reference: v:1}}]}":                              "a:1; v:1",
		"kind: ConfigMap\napiVersion: v1\ndata: " + containers:                                                                             "",
		"kind: Rollout\napiVersion: argoproj.io/v1alpha1\nspec: {template: {spec: " + containers + "}}":                                    "a:1",
		"kind: Prometheus\napiVersion: monitoring.coreos.com/v1\nspec: {image: p:1}":                                                       "Prometheus",
		"kind: Deployment\nspec: HOLE":          "?",
		"&a {kind: List, items: [*a, *a]}":      "",
		"kind: Pod\nspec: {containers: [1, ~]}": "",
	} {
		var o Objects
		err := o.Add(folder{"/m/a.yml": text, "/m/README": "\t:", "/m/deep/b.yml": "\t:"}, "/m", false)
		if got := describe(o.Images, o.Opaque, err); got != want {
			t.Errorf("%s\n got %q\nwant %q", text, got, want)
		}
	}
}

func TestASettledManifestKeepsAllButThePolicy(t *testing.T) {
	const pod = "kind: Pod\nspec: {containers: [{image: a, %s}, {image: b, args: ['no', 010]}]}\n---\nkind: Secret\n"
	var o Objects
	if err := o.Add(folder{Stdin: fmt.Sprintf(pod, "imagePullPolicy: Always")}, Stdin, false); err != nil {
		t.Fatal(err)
	}
	if got, err := o.Settled([]string{"a"}); got != fmt.Sprintf(pod, "imagePullPolicy: IfNotPresent") || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}
