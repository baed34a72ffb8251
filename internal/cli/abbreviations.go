package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const (
	aliasesKey = "aliases"
	yieldsKey  = "yields"
)

// yield leaves to other flags the abbreviations that they share with these, as --user has --u.
func yield(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flags.Lookup(name).Annotations = map[string][]string{yieldsKey: {}}
	}
}

// alias gives a flag other long names.
func alias(flags *pflag.FlagSet, name string, others ...string) {
	flag := flags.Lookup(name)
	if flag.Annotations == nil {
		flag.Annotations = map[string][]string{}
	}
	flag.Annotations[aliasesKey] = others
	flag.Usage += " (also --" + strings.Join(others, ", --") + ")"
}

// spellOutFlags replaces aliases and unambiguous abbreviations, which Ansible accepts and pflag does not.
// It also returns the long flags that it saw.
func spellOutFlags(command *cobra.Command, args []string) (spelled, named []string, err error) {
	command.InitDefaultHelpFlag()
	flags := command.Flags()
	flags.AddFlagSet(command.InheritedFlags())
	spelled = slices.Clone(args)
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		long, isLong := strings.CutPrefix(args[i], "--")
		if !isLong {
			if awaitsValue(flags, args[i]) {
				i++
			}
			continue
		}
		given, _, hasValue := strings.Cut(long, "=")
		flag, err := findFlag(flags, given)
		if err != nil {
			return nil, nil, err
		}
		spelled[i], named = "--"+flag.Name+long[len(given):], append(named, flag.Name)
		if !hasValue && flag.NoOptDefVal == "" {
			i++
		}
	}
	return spelled, named, nil
}

// awaitsValue reports whether arg is a run of short flags, such as -vi, whose value is the next argument.
func awaitsValue(flags *pflag.FlagSet, arg string) bool {
	for i := 1; i < len(arg) && arg[0] == '-'; i++ {
		if flag := flags.ShorthandLookup(arg[i : i+1]); flag == nil || flag.NoOptDefVal == "" {
			return flag != nil && i == len(arg)-1
		}
	}
	return false
}

func findFlag(flags *pflag.FlagSet, given string) (*pflag.Flag, error) {
	exact, candidates := flags.Lookup(given), map[string]bool{}
	flags.VisitAll(func(flag *pflag.Flag) {
		for _, name := range append([]string{flag.Name}, flag.Annotations[aliasesKey]...) {
			if name == given {
				exact = flag
			} else if strings.HasPrefix(name, given) {
				candidates[flag.Name] = true
			}
		}
	})
	names := slices.Sorted(maps.Keys(candidates))
	if first := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return flags.Lookup(name).Annotations[yieldsKey] != nil }); len(first) == 1 {
		names = first
	}
	switch {
	case exact != nil:
		return exact, nil
	case len(names) == 0:
		return nil, fmt.Errorf("unrecognized arguments: --%s", given)
	case len(names) > 1:
		return nil, fmt.Errorf("ambiguous option: --%s could match --%s", given, strings.Join(names, ", --"))
	}
	return flags.Lookup(names[0]), nil
}
