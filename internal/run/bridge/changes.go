package bridge

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
)

// change is one thing that a callback plugin has done to the objects that it was given; watch.py is the other end.
type change struct {
	// kind says what name is, such as a "variable", and holder whose: a "host", a "group", the "play" and so on.
	kind, name    string
	holder, owner string
	// value is nil for what was removed.
	value value.Value
}

func (c change) String() string {
	verb, of := "changed", "of the "+c.holder
	if c.value == nil {
		verb = "removed"
	}
	if c.owner != "" {
		of += " '" + c.owner + "'"
	}
	return fmt.Sprintf("%s the %s '%s' %s", verb, c.kind, c.name, of)
}

// setIn returns a copy of some variables, with the change made.
func (c change) setIn(variables *value.Dict) *value.Dict {
	variables = variables.Copy()
	if c.value == nil {
		variables.Delete(c.name)
		return variables
	}
	return variables.Set(c.name, c.value)
}

var errCannotFollow = errors.New("muster cannot follow that")

// follow makes the changes that the plugins have made, or else stops the run.
func (c *Callbacks) follow(report *value.Dict) {
	for _, item := range report.List("changes").Items() {
		fields, _ := item.(*value.Dict)
		one := change{kind: fields.Text("kind"), name: fields.Text("name"), holder: fields.Text("holder"), owner: fields.Text("owner")}
		one.value, _ = fields.Get("value")
		err := errors.New("muster follows changes only when a playbook or a play starts")
		if report.Flag("at_start") {
			err = c.apply(one)
		}
		if err != nil {
			c.refuse(texts(report.List("plugins")), one, err)
			return
		}
	}
}

func (c *Callbacks) refuse(plugins []string, one change, reason error) {
	var pos diag.Pos
	if c.play != nil {
		pos = c.play.Pos
	}
	_ = c.bridge.refuse(diag.Errorf(pos, "The callback plugin '%s' %s, and %w.", strings.Join(plugins, "' or '"), one, reason).
		WithHelp("Make the change in the playbook instead, or turn the plugin off, or use ansible-playbook for this run."))
}

func (c *Callbacks) apply(one change) error {
	switch what := one.holder + " " + one.kind; {
	case what == "run extra variable":
		// The snapshot shares this dict.
		*c.store.Extra = *one.setIn(c.store.Extra)
	case what == "host variable" || what == "group variable":
		return c.amend(one)
	case one.value == nil:
		return errCannotFollow
	case what == "play variable" && c.play != nil:
		// This layer is just above the play's own, which its batches share.
		c.play.Prompted = one.setIn(c.play.Prompted)
	case what == "host included variable":
		c.store.Host(one.owner).Include(one.setIn(nil))
	case what == "host set variable":
		c.store.Host(one.owner).Set(one.name, one.value)
	case what == "host fact":
		c.store.Host(one.owner).AddFacts(one.setIn(nil))
	case one.holder == "inventory" || one.holder == "group":
		return c.amend(one)
	default:
		return errCannotFollow
	}
	return nil
}

func (c *Callbacks) amend(one change) error {
	return c.store.ChangeInventory(func(inv *inventory.Inventory) error {
		return inv.Amend(func() error { return amend(inv, one) })
	})
}

func amend(inv *inventory.Inventory, one change) (err error) {
	host := func(name string) *inventory.Host {
		if inv.Host(name) == nil {
			inv.AddHost(name)
		}
		return inv.Host(name)
	}
	group := func(name string) *inventory.Group {
		found, _ := inv.AddGroup(name)
		return found
	}
	switch one.holder + " " + one.kind {
	case "inventory host":
		inv.AddHost(one.name)
	case "inventory group":
		inv.AddGroup(one.name)
	case "host variable":
		host(one.owner).Vars = one.setIn(host(one.owner).Vars)
	case "group variable":
		group(one.owner).Vars = one.setIn(group(one.owner).Vars)
	case "group host":
		inv.AddToGroup(one.owner, host(one.name))
	case "group child":
		_, err = inv.AddChild(one.owner, one.name)
	case "group setting":
		priority, isNumber := one.value.(value.Int)
		if group(one.owner).Priority = int(priority); !isNumber {
			err = errCannotFollow
		}
	default:
		err = errCannotFollow
	}
	return err
}
