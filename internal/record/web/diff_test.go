package web

import (
	"strings"
	"testing"
)

func TestDiffLinesGoByTheirPlace(t *testing.T) {
	// Each line starts with the first letter of its class, or with a dot for none.
	for name, marked := range map[string]string{
		"lines like headers": "h--- a\nh+++ b\nh@@ -1,2 +1,2 @@\n. @@ x\nr--- old\na+++ new\nh@@ -9,2 +9,2 @@\nr-@@ -1 +1 @@\nr-\\ x\na+\\ y\na+@@",
		"two files":          "h--- a\nh+++ b\nh@@ -1 +1 @@\nr--- x\nc\\ No newline at end of file\na+++ y\nh--- c\nh+++ d\nh@@ -0,0 +1 @@\na+++ z",
		"a cut":              "h--- a\nh+++ b\nh@@ -1,90 +1,90 @@\nr-x\n.[muster cut 9 bytes here]\nr--- x\na+++ y\n. z\n.\nh--- c\nh+++ d\nh@@ -1 +0,0 @@\nr--- w",
		"a module's own":     "h--- before\nh+++ after\nr--- x\na+y",
	} {
		var diff, got []string
		for line := range strings.SplitSeq(marked, "\n") {
			diff = append(diff, line[1:])
		}
		for _, line := range diffLines(strings.Join(diff, "\n") + "\n") {
			got = append(got, (line.Class + ".")[:1]+line.Text)
		}
		if strings.Join(got, "\n") != marked {
			t.Errorf("%s:\n%s", name, strings.Join(got, "\n"))
		}
	}
}
