package parity

import (
	"slices"
	"syscall"
	"testing"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/builtin"
)

// childFaults grows whenever this process has run a program.
func childFaults(t *testing.T) int64 {
	var usage syscall.Rusage
	must(t, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &usage))
	return usage.Minflt
}

func runInTurn(t *testing.T, c *testCase, check bool) *value.Dict {
	return module.Run(t.Context(), builtin.Table()[c.module], &module.Request{Module: c.module, Args: c.Args, Check: check, Diff: true}).Result
}

// TestDeclaredTraits holds each module to what it declares, in all of its cases.
func TestDeclaredTraits(t *testing.T) {
	eachCase(t, func(t *testing.T, c *testCase) {
		traits := builtin.Table()[c.module].Traits
		effect := traits.EffectWith(c.Args)
		// These are slow, and promise nothing.
		if effect == module.ChangesAnything && !traits.ReturnsFacts && (c.System || c.Hosts != nil) {
			return
		}
		start, steps := c.play(t, runInTurn)
		ranProgram := slices.ContainsFunc(steps[:], func(s step) bool { return s.ranProgram })
		run := steps[1]
		if effect == module.OnlyReads && (run.result.Flag("changed") || run.state != start) {
			t.Errorf("it is declared to only read, but gave %s and changed\n%sto\n%s", value.Repr(run.result), start, run.state)
		}
		// getent is asked about an owner that /etc/passwd lacks, before the call fails.
		if effect == module.OnlyWritesFiles && ranProgram && c.Helper == "" && !run.result.Flag("failed") {
			t.Error("it is declared to only write files, but ran a program")
		}
		facts := run.result.Dict("ansible_facts")
		if facts != nil && !traits.ReturnsFacts {
			t.Errorf("it returned the facts %v without declaring that", facts.Names())
		}
		if fact := traits.Fact(c.Args); fact != "" && facts != nil && (facts.Len() != 1 || !facts.Has(fact)) {
			t.Errorf("it declares the fact %s, but returned %v", fact, facts.Names())
		}
	})
}
