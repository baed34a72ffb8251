//go:build integration

package faults_test

import (
	"regexp"
	"slices"
	"strings"
)

// uncertainLine has a command's number, name, host and item. The commands of site.yml are named for what they log.
var uncertainLine = regexp.MustCompile(`(?m)^ +(\d+)\. '(\w+)' \S+ on (\w+)(?:, item (\d+))?`)

// checkResumingFinishes does what an operator would: it looks on the host whether an uncertain command has run.
func (t *trial) checkResumingFinishes(code int) {
	if code != 0 {
		output, code := t.resume()
		var consents []string
		for _, line := range uncertainLine.FindAllStringSubmatch(output, -1) {
			verdict, logged := "run", strings.TrimSuffix("disturbed "+line[2]+"-"+line[4], "-")
			if slices.Contains(t.commandsRun(line[3]), logged) {
				verdict = "done"
			}
			consents = append(consents, "--uncertain="+line[1]+"="+verdict)
		}
		switch ran := len(t.commandsRun(victim)) + len(t.commandsRun(bystander)); {
		case consents != nil:
			t.Log("resumed with", consents)
			output, code = t.resume(consents...)
		case code == 0:
			t.Log("resumed")
		case t.endsRun && ran == 0 && (strings.Contains(output, "no unfinished run") || strings.Contains(output, "before it had begun")):
			t.Log("had not begun")
			code = t.play("disturbed").wait(t.T)
		case t.endsRun && strings.Contains(output, "no unfinished run"):
			t.Log("had completed")
			code = 0
		}
		if code != 0 {
			t.Fatalf("resuming gives the exit code %d:\n%s\n%s", code, output, t.run)
		}
	}
	t.checkFinalFiles()
	for _, host := range []string{victim, bystander} {
		ran := slices.DeleteFunc(t.commandsRun(host), func(line string) bool { return !strings.HasPrefix(line, "disturbed ") })
		if handler := "disturbed Restart"; t.competes && !slices.Contains(ran, handler) && slices.Contains(t.commandsRun(host), "second Restart") {
			ran = append(ran, handler)
		}
		if !slices.Equal(slices.Sorted(slices.Values(ran)), slices.Sorted(slices.Values(t.commands))) {
			t.Errorf("in the end %s has run %q, not %q", host, ran, t.commands)
		}
	}
}

func (t *trial) resume(args ...string) (output string, code int) {
	cmd := t.muster(append([]string{"playbook", "-i", t.Inventory, "testdata/site.yml", "--resume=last", "--keep-extra-vars"}, args...)...)
	text, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return string(text), cmd.ProcessState.ExitCode()
}
