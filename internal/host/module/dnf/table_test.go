package dnf

import (
	"slices"
	"testing"
)

func TestRowsThatGoOnInTheNextLine(t *testing.T) {
	const table = `Dependencies resolved.
================================================================================
 Package         Arch   Version                                 Repository  Size
================================================================================
Installing:
 a-package-with-a-very-long-name
                 noarch 1:2.0-1.module+el8.10.0+1234+abcdef01   appstream  6.0 k
     replacing  old.name.noarch 1.0-1
 short           x86_64 3.0-1.a.release.that.is.far.too.long.for.its.column
                                                                baseos      12 M
Installing Groups:
 Server with a GUI
Skipping packages with conflicts:
(add '--best --allowerasing' to command line to force their upgrade):
 skipped         noarch 2.0-1                                   baseos     5.9 k

Transaction Summary
================================================================================
Install  2 Packages

Installing:
 printed by a-scriptlet
`
	want := []string{
		"Installed: a-package-with-a-very-long-name-1:2.0-1.module+el8.10.0+1234+abcdef01.noarch",
		"Removed: old.name-1.0-1.noarch",
		"Installed: short-3.0-1.a.release.that.is.far.too.long.for.its.column.x86_64",
	}
	if got := new(task).describe(parseTable(table)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
