package generated

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	bannerLine = regexp.MustCompile(`^((?:PLAY|TASK|RUNNING HANDLER) \[.*\]|NO MORE HOSTS LEFT) \*`)
	resultLine = regexp.MustCompile(`^(ok|changed|skipping|fatal|failed): \[(h\d)( -> \w+)?\](?:: (\w+)!)?(?:.*?(\(item=\w*\)))?`)
	recapLine  = regexp.MustCompile(`^h\d +: ok=`)
	seenLine   = regexp.MustCompile(`^ +"msg": "seen(.*)"`)
	folder     = regexp.MustCompile(`/\S*/`)
)

// trace reduces a run to what the engines must agree on: the tasks in their order, each host's outcome, what the
// probes saw, the included files, the recap and the exit code. Where hosts do not keep step, each has its own order.
func trace(a answer, free bool) string {
	type line struct {
		group      int
		host, text string
	}
	var lines []line
	group, title := 0, ""
	for text := range strings.SplitSeq(a.Console, "\n") {
		banner, result, seen := bannerLine.FindStringSubmatch(text), resultLine.FindStringSubmatch(text), seenLine.FindStringSubmatch(text)
		switch {
		case banner != nil:
			// Under the free strategy Ansible does not name a task again that was also the last of the batch before.
			if free && !strings.HasPrefix(banner[1], "PLAY") {
				title = banner[1]
			} else {
				group++
				lines = append(lines, line{group, "", banner[1]})
			}
		case result != nil:
			words := []string{result[2] + result[3], result[1], result[4], result[5]}
			if free {
				words = append(words, title)
			}
			lines = append(lines, line{group, result[2], "  " + strings.Join(strings.Fields(strings.Join(words, " ")), " ")})
		case seen != nil:
			lines[len(lines)-1].text += seen[1]
		case text == "...ignoring":
			lines[len(lines)-1].text += " ignored"
		case strings.HasPrefix(text, "included: ") && !free:
			lines = append(lines, line{group, "~", "  " + folder.ReplaceAllString(text, "")})
		case recapLine.MatchString(text):
			lines = append(lines, line{group + 1, "", strings.Join(strings.Fields(text), " ")})
		}
	}
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.host, b.host)) })
	var text strings.Builder
	for _, l := range lines {
		text.WriteString(l.text + "\n")
	}
	return text.String() + fmt.Sprintln("exit", a.Exit)
}
