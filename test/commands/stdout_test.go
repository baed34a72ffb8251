package commands

import (
	"os"
	"strings"
	"testing"
)

func (p *project) runInto(stdout *os.File, args ...string) result {
	var stderr strings.Builder
	cmd := p.command(args...)
	cmd.Stdout, cmd.Stderr = stdout, &stderr
	_ = cmd.Run()
	return result{p.t, cmd.ProcessState.ExitCode(), stderr.String()}
}

func writingProject(t *testing.T) *project {
	return newProject(t, map[string]string{"inventory": oneHost, "key": "sesame", "site.yml": tasks(`
  - command: sleep 0.2
  - shell: echo ran >>{{ playbook_dir }}/runs`)})
}

func TestAFailedWriteToStandardOutputIsAnError(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		t.Skip(err)
	}
	defer full.Close()
	p := writingProject(t)
	for _, line := range []string{
		"playbook -i inventory site.yml", "playbook -i inventory site.yml --output=json", "playbook -i inventory site.yml --list-tasks",
		"adhoc all -i inventory -m ping", "inventory -i inventory --list", "vault encrypt_string --vault-password-file key text",
		"version", "--version", "--help", "completion bash",
	} {
		got := p.runInto(full, strings.Fields(line)...).exits(1)
		if strings.Count(got.output, "cannot write to standard output: no space left") != 1 {
			t.Errorf("muster %s says:\n%s", line, got.output)
		}
	}
	p.holds("runs", "ran\nran\n")
}

func TestARunOutlastsTheReaderOfItsOutput(t *testing.T) {
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	reader.Close()
	p := writingProject(t)
	p.runInto(writer, "playbook", "-i", "inventory", "site.yml").exits(0).omits("standard output")
	p.holds("runs", "ran\n")
}
