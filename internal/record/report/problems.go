package report

import (
	"cmp"
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/run/event"
)

func (c *Console) warning(w diag.Warning) {
	if w.FromModule && c.HideModuleWarnings && c.Profile.ActionWarningsSetting {
		return
	}
	label, t := "[WARNING]: ", toneWarn
	if w.Deprecated {
		if c.HideDeprecations {
			return
		}
		if !c.explained && !c.Profile.OlderConsoleWording {
			c.explained = true
			c.warning(diag.Warning{Msg: "Deprecation warnings can be disabled by setting `deprecation_warnings=False` in ansible.cfg."})
		}
		label, t = "[DEPRECATION WARNING]: ", toneDeprecate
	}
	oneLine := strings.TrimSpace(label + w.Msg + " " + w.Help)
	switch {
	case w.Pos.IsValid():
		c.errorLine(t, paragraph(label+w.String()))
	case c.Profile.WrapsWarnings:
		c.errorLine(t, wrap(oneLine, c.width()))
	case strings.Contains(w.Msg, "\n"):
		c.errorLine(t, paragraph(label+w.String()))
	default:
		c.errorLine(t, oneLine)
	}
}

// fatal shows an error that belongs to no host.
func (c *Console) fatal(err error) {
	label := "[ERROR]: "
	if c.Profile.OlderConsoleWording {
		label = "ERROR! "
	}
	c.errorLine(toneCause, c.render(label, err))
}

// render lays an error out, naming its place in the words that scripts know from the profile's Ansible.
func (c *Console) render(label string, err error) string {
	pos := diag.PosOf(err)
	if !c.Profile.OlderConsoleWording || pos.Line == 0 {
		return paragraph(label + diag.Render(err))
	}
	pos.Col = max(pos.Col, 1)
	text := fmt.Sprintf("%s%v\n\nThe error appears to be in '%s': line %d, column %d, but may\n"+
		"be elsewhere in the file depending on the exact syntax problem.\n", label, err, pos.Path(), pos.Line, pos.Col)
	if lines, column := pos.Lines(2); lines != nil {
		if len(lines) == 1 {
			lines = []string{"", lines[0]}
		}
		text += fmt.Sprintf("\nThe offending line appears to be:\n\n%s\n%*s here\n", strings.Join(lines, "\n"), column, "^")
	}
	if help := diag.HelpOf(err); help != "" {
		text += "\n" + help
	}
	return text
}

// paragraph sets text of several lines off with an empty one.
func paragraph(text string) string {
	if text = strings.TrimSpace(text); strings.Contains(text, "\n") {
		return text + "\n\n"
	}
	return text
}

// explain says why and where a task failed, ahead of the result's own line. Hosts that fail alike share one explanation.
func (c *Console) explain(r event.Result) {
	if r.NoLog {
		return
	}
	if c.Profile.NoErrorBlock {
		c.plainExplanation(r)
		return
	}
	if text := paragraph("[ERROR]: " + explanation(r)); !c.errors[text] {
		c.errors[text] = true
		c.failureLine(toneCause, text)
	}
}

func (c *Console) plainExplanation(r event.Result) {
	if diag.PosOf(r.Err).IsValid() && !c.errors[diag.Render(r.Err)] {
		c.errors[diag.Render(r.Err)] = true
		c.errorLine(toneError, c.render("", r.Err))
	}
	switch trace := strings.TrimSpace(r.Data.Text("exception")); {
	case trace == "":
	case c.Verbosity > 2:
		c.failureLine(toneError, "The full traceback is:\n"+trace)
	default:
		c.failureLine(toneError, exceptionNotice(trace))
	}
}

func exceptionNotice(trace string) string {
	trace = strings.TrimSpace(trace)
	return "An exception occurred during task execution. To see the full traceback, use -vvv. The error was: " +
		trace[strings.LastIndexByte(trace, '\n')+1:]
}

const taskFailed = "Task failed: "

func explanation(r event.Result) string {
	atTask := func(text string) string { return diag.Render(diag.Errorf(r.Task.Pos, "%s", text)) }
	msg := cmp.Or(r.Data.Text("msg"), "Unknown error.")
	if r.Err == nil {
		if !strings.HasPrefix(msg, taskFailed) {
			msg = taskFailed + culprit(r) + msg
		}
		return atTask(msg)
	}

	cause := strings.TrimPrefix(r.Err.Error(), taskFailed)
	pos, help := diag.PosOf(r.Err), diag.HelpOf(r.Err)
	if !pos.IsValid() || pos.String() == r.Task.Pos.String() {
		return diag.Render(diag.Errorf(r.Task.Pos, "%s", taskFailed+cause).WithHelp("%s", help))
	}
	summary, stage := taskFailed+cause, "Task failed."
	if first, rest, ok := strings.Cut(cause, " failed: "); ok && strings.HasPrefix(first, "Finalization of task args") {
		stage, cause = taskFailed+first+" failed.", rest
	}
	return summary + "\n\n" + atTask(stage) + "\n\n<<< caused by >>>\n\n" +
		diag.Render(diag.Errorf(pos, "%s", cause).WithHelp("%s", help))
}

// culprit names the side that reported a failure.
func culprit(r event.Result) string {
	switch {
	case r.Status == event.Unreachable:
		return ""
	case r.Data.Flag("failed_when_result"), isAction(r.Task, "debug", "assert", "fail", "set_fact", "set_stats", "include_vars",
		"pause", "raw", "script", "add_host", "group_by", "validate_argument_spec", "wait_for_connection", "reboot"):
		return "Action failed: "
	}
	return "Module failed: "
}
