package resume

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/run/journal"
)

// Consent is the user's word on commands that were under way when a run ended.
type Consent struct {
	// Which is a host, or a command's number in the list. "" is all that no other Consent is for.
	Which string
	// Done takes the command as having run. If not, it runs again.
	Done bool
}

// ParseConsent reads [WHICH=]run or [WHICH=]done.
func ParseConsent(text string) (Consent, error) {
	at := strings.LastIndex(text, "=")
	word := text[at+1:]
	if word != "run" && word != "done" || at == 0 {
		return Consent{}, fmt.Errorf("--uncertain is %q; write run or done, with HOST= or NUMBER= before it if it is not for all", text)
	}
	return Consent{Which: text[:max(at, 0)], Done: word == "done"}, nil
}

// Uncertain describes the commands of this run that have had no answer.
func (w *Walk) Uncertain() []string { return w.uncertain.lines() }

type doubt struct {
	task *journal.Task
	item *journal.Item
}

func (d doubt) String() string {
	text := fmt.Sprintf("'%s' (%s) on %s", d.task.Name, d.task.Pos, d.task.Host)
	if d.item.Number > 0 {
		text += fmt.Sprintf(", item %d of its loop", d.item.Number)
	}
	return text
}

func doubts(past *journal.Past) (all []doubt) {
	for t := range past.Unfinished() {
		for _, item := range t.Items() {
			if item.Uncertain && !item.Completed() {
				all = append(all, doubt{t, item})
			}
		}
	}
	return all
}

// Settle applies the consents. It refuses while a host that may go on has an uncertain command without one.
func Settle(past *journal.Past, run string, consents []Consent, mayGoOn func(host string) bool) error {
	var open []string
	used := map[string]bool{"": true}
	for i, d := range doubts(past) {
		number, found := strconv.Itoa(i+1), false
		for _, which := range []string{"", d.task.Host, number} {
			if at := slices.IndexFunc(consents, func(c Consent) bool { return c.Which == which }); at >= 0 {
				d.item.Done, used[which], found = consents[at].Done, true, true
			}
		}
		if !found && mayGoOn(d.task.Host) {
			open = append(open, number+". "+d.String())
		}
	}
	for _, c := range consents {
		if !used[c.Which] {
			return diag.Errorf(diag.Pos{}, "--uncertain names %s, which is neither the number nor the host of an uncertain command of run %s.", c.Which, run).
				WithHelp("Leave it out to see the list.")
		}
	}
	if len(open) == 0 {
		return nil
	}
	return diag.Errorf(diag.Pos{}, "Run %s was cut off with commands under way, so it is uncertain whether they ran:\n  %s", run, strings.Join(open, "\n  ")).
		WithHelp("Look on the hosts. Then add --uncertain=run to run them again, or --uncertain=done to go on as if they had succeeded. " +
			"For only some, write a number or a host before it, as in --uncertain=1=done.")
}
