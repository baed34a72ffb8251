package jinja

import (
	"cmp"
	"errors"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/template/jinja/builtin"
)

// installHelp is the next step for a plugin that was not found.
func (e *Env) installHelp(name string) (help string) {
	if e.MissingHelp != nil {
		help = e.MissingHelp(name)
	}
	return cmp.Or(help, "Check the name, and that the collection which provides it is installed.")
}

// operation is a filter or a test, with what the evaluator must know about it.
type operation struct {
	run Filter
	// description starts the message of a failure.
	description string
	name        string
	traits
	// wasFilter marks a test that is called as a filter.
	wasFilter bool
}

type traits uint16

const (
	// picks gives parts of its operands as they are, or counts them. An operation with neither this trait nor
	// the next is taken to compute its result from all that it reads.
	picks traits = 1 << iota
	// arranges makes a container from the elements of its operands, which it compares or unpacks.
	arranges
	// forgives takes undefined operands.
	forgives
	// verbatim gives text that the classic profile does not read back.
	verbatim
	// random differs at each call, unless it has a seed or a salt.
	random
	// unseals takes, as a value.Vaulted, a vault value that could not be decrypted.
	unseals
	// sealed takes a finished input in which every inline vault value is a value.Vaulted.
	sealed
	// quotes makes a text in which the strings of its operands tend to be as they were.
	quotes
	// external runs in another process, which reads the operands as it needs them.
	external
)

func (t traits) has(trait traits) bool { return t&trait != 0 }

func filterTraits(name string) traits {
	switch name {
	case "default", "d", "mandatory", "ternary", "type_debug":
		return picks | forgives
	case "length", "count", "first", "last", "list", "items", "attr", "reverse", "batch", "slice",
		"map", "select", "reject", "selectattr", "rejectattr":
		return picks
	case "sort", "dictsort", "groupby", "unique", "min", "max", "sum", "combine", "dict2items", "items2dict", "flatten",
		"union", "intersect", "difference", "symmetric_difference", "zip", "zip_longest", "product", "permutations",
		"combinations", "subelements", "rekey_on_member":
		return arranges
	case "random", "shuffle":
		return picks | random
	case "register_secret":
		return picks
	case "extract":
		return picks | forgives
	case "unvault":
		return unseals
	case "random_mac", "password_hash", "vault":
		return random
	case "string", "to_json", "to_nice_json":
		return verbatim | quotes
	case "to_yaml", "to_nice_yaml":
		return verbatim | sealed | quotes
	case "join", "quote", "indent", "format", "trim", "comment", "replace", "mask_secrets":
		return quotes
	}
	return 0
}

func testTraits(name string) traits {
	switch name {
	case "defined", "undefined":
		return picks | forgives
	case "vault_encrypted":
		return picks | sealed
	case "subset", "superset", "issubset", "issuperset", "contains", "any", "all", "in", "eq", "equalto", "==", "ne", "!=":
		return arranges
	}
	return picks
}

func describe(kind, name string) string {
	if !strings.Contains(name, ".") {
		name = "ansible.builtin." + name
	}
	return "The " + kind + " plugin '" + name + "' failed"
}

var errNotFound = errors.New("not found")

func (e *Env) filter(name string) (*operation, error) {
	return e.filters.get(name, func() (*operation, error) {
		op := &operation{name: name, description: describe("filter", name), traits: filterTraits(fqcn.Last(name))}
		if e.Plugins != nil {
			if filter, found, err := e.Plugins.Filter(name); found || err != nil {
				op.run = filter
				op.traits |= e.externalTraits(FilterName, name)
				return op, err
			}
		}
		if filter := builtin.FindFilter(fqcn.Short(name)); filter != nil {
			if fqcn.Short(name) == "pprint" && !e.Profile.PprintSorts {
				filter = builtin.PrettyText
			}
			op.run = func(c *Call, in value.Value, args Args) (value.Value, error) { return filter(host{c}, in, args) }
			return op, nil
		}
		if !e.Profile.TestsAsFilters {
			return nil, errNotFound
		}
		test, err := e.test(name)
		if err != nil {
			return nil, err
		}
		*op = *test
		op.wasFilter = true
		return op, nil
	})
}

func (e *Env) test(name string) (*operation, error) {
	return e.tests.get(name, func() (*operation, error) {
		op := &operation{name: name, description: describe("test", name), traits: testTraits(fqcn.Last(name))}
		var test Test
		var found bool
		var err error
		if e.Plugins != nil {
			test, found, err = e.Plugins.Test(name)
		}
		if found {
			op.traits |= e.externalTraits(TestName, name)
		}
		if own := builtin.FindTest(fqcn.Short(name)); !found && own != nil {
			test = func(c *Call, in value.Value, args Args) (bool, error) { return own(host{c}, in, args) }
			if e.Profile.EagerErrors && builtin.AsksType(fqcn.Short(name)) {
				op.traits |= forgives
			}
		} else if !found && err == nil {
			err = errNotFound
		}
		op.run = func(c *Call, in value.Value, args Args) (value.Value, error) {
			holds, err := test(c, in, args)
			return value.Bool(holds), err
		}
		return op, err
	})
}

// notFound words the error of Env.filter or Env.test.
func (e *Env) notFound(kind, name string, pos diag.Pos, err error) error {
	if !errors.Is(err, errNotFound) {
		return diag.At(pos, err)
	}
	if !e.Profile.OlderTemplateWording {
		return diag.Errorf(pos, "Syntax error in template: No %s named '%s'.", kind, name).WithHelp("%s", e.installHelp(name))
	}
	return diag.Errorf(pos, "template error while templating string: Could not load %q: no %s named '%s'", name, kind, name).WithHelp("%s", e.installHelp(name))
}
