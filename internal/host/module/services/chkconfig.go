package services

import (
	"context"
	"regexp"
	"sync"

	"muster/internal/host/module"
)

// A line of chkconfig's has a script's name and its seven run levels, of which the fourth counts. SUSE's has only one word unless asked.
var (
	runLevels = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^(\S+)(?:[ \t]+\d:(?:on|off)){3}[ \t]+\d:(on|off)(?:[ \t]+\d:(?:on|off)){3}`)
	})
	briefListing = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[ \t](on|off)`) })
	refusal      = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)root|permission|not in sudoers`) })
)

// addChkconfig adds the System V scripts of RHEL and SUSE.
func (l *serviceList) addChkconfig(ctx context.Context, h *module.Host, chkconfig string) {
	run := func(argv ...string) module.Outcome {
		out, err := h.Run(ctx, module.Command{Argv: argv, Env: []string{"LC_ALL=C"}, Query: true})
		if err != nil {
			return module.Outcome{RC: 1}
		}
		return out
	}
	listing := run(chkconfig).Stdout
	if !runLevels().MatchString(listing) && briefListing().MatchString(listing) {
		listing = run(chkconfig, "-l", "--allservices").Stdout
	}
	service, _ := h.LookPath("service")
	for _, row := range runLevels().FindAllStringSubmatch(listing, -1) {
		fact := serviceFact{Name: row[1], State: "stopped", Status: choose(row[2] == "on", "enabled", "disabled"), Source: "sysv"}
		if out := run(service, fact.Name, "status"); out.RC == 0 {
			fact.State = "running"
		} else if refusal().MatchString(out.Stderr) {
			h.Warn(`Insufficient permissions to query sysV service "%s" and their states`, fact.Name)
			fact.State = out.RC
		}
		l.add(fact)
	}
}
