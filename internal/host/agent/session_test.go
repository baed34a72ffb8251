package agent

import (
	"testing"

	"muster/internal/host/filestamp"
	"muster/test/testenv"
)

func TestIncludedFilesAreWatched(t *testing.T) {
	for name, watched := range map[string]bool{
		"rules": true, "rules.d/site": true, "old-style": true, "variables": true, "common-auth": true,
		"remark": false, "other": false,
	} {
		dir := t.TempDir()
		testenv.WriteFile(t, dir+"/rules", "@includedir rules.d\n#include "+dir+"/old-style\n# include remark\nauth substack common-auth\n")
		testenv.WriteFile(t, dir+"/rules.d/site", `Defaults env_reset, env_file = "`+dir+"/variables\"\n@include ../rules\n")
		var stamp filestamp.Stamp
		addWithIncludes(&stamp, dir+"/rules", map[string]bool{})
		if testenv.WriteFile(t, dir+"/"+name, "edited"); stamp.Changed() != watched {
			t.Errorf("%s: watched is not %v", name, watched)
		}
	}
}
