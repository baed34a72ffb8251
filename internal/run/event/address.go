package event

import (
	"strconv"
)

// Address says where in its playbooks a run is: the play, the includes and flushes of handlers on the way, and the task.
// Two runs of one playbook agree on it, whatever their hosts, variables and tags. Each step goes by its name as written,
// so adding a task moves only the later ones of the same name.
type Address struct {
	outer *Address
	name  string
	// repeat counts the earlier steps of this name in the same play or file.
	repeat int
	// file is set for what an include has brought in, and items, by host, if a loop's item asked for it.
	file  bool
	items map[string]int
}

// PlayAddress returns the address of a play that follows repeat others of its name.
func PlayAddress(name string, repeat int) *Address { return &Address{name: name, repeat: repeat} }

// Step returns the address of a step within a play, a file or a flush of handlers.
func (a *Address) Step(name string, repeat int) *Address {
	return &Address{outer: a, name: name, repeat: repeat}
}

// Included returns the address of a file or role that an include has loaded. If the include has a loop,
// items holds the index of the item that asked for it on each host.
func (a *Address) Included(name string, items map[string]int) *Address {
	return &Address{outer: a, name: name, file: true, items: items}
}

// String spells the address out without the items of loops, so every pass of a looped include has the same.
func (a *Address) String() string { return a.On("") }

// On spells the address out, as in "web"/"Add users"/<"user.yml">[2]/"Set key"#2. A host is at no address twice in a run.
func (a *Address) On(host string) string { return string(a.appendTo(nil, host)) }

// IsSameForAll reports whether On gives the same text to all the hosts that come there.
func (a *Address) IsSameForAll() bool {
	if a == nil {
		return true
	}
	common := -1
	for _, item := range a.items {
		if common >= 0 && item != common {
			return false
		}
		common = item
	}
	return a.outer.IsSameForAll()
}

func (a *Address) appendTo(text []byte, host string) []byte {
	if a == nil {
		return text
	}
	if a.outer != nil {
		text = append(a.outer.appendTo(text, host), '/')
	}
	if a.file {
		text = append(strconv.AppendQuote(append(text, '<'), a.name), '>')
	} else {
		text = strconv.AppendQuote(text, a.name)
	}
	if a.repeat > 0 {
		text = strconv.AppendInt(append(text, '#'), int64(a.repeat+1), 10)
	}
	if item, looped := a.items[host]; looped {
		text = append(strconv.AppendInt(append(text, '['), int64(item), 10), ']')
	}
	return text
}
