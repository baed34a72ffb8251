package zypper

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"muster/internal/host/module"
)

// outcome is what a run of zypper said.
type outcome struct {
	module.Outcome
	Command []string `key:"cmd"`

	solvables []solvable
	messages  []string
	// complaints are the errors among the messages, and the problems that zypper would have asked about.
	complaints []string
}

// solvable is a package, patch or pattern that was found, or that a transaction has.
type solvable struct {
	name, version, oldVersion string
	// list is the element that it is in, such as to-install.
	list string
}

func (o *outcome) parse() error {
	o.messages, o.complaints = nil, nil
	if strings.TrimSpace(o.Stdout) == "" {
		return errors.New("there is none")
	}
	var open []xml.StartElement
	for decoder := xml.NewDecoder(strings.NewReader(o.Stdout)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "solvable" && len(open) > 0 {
				o.add(solvable{attribute(token, "name"), attribute(token, "edition"), attribute(token, "edition-old"), open[len(open)-1].Name.Local})
			}
			open = append(open, token)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if n := len(open); n > 1 {
				o.note(open[n-2], open[n-1], string(token))
			}
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// add keeps the last word about each name.
func (o *outcome) add(s solvable) {
	if i := slices.IndexFunc(o.solvables, func(old solvable) bool { return old.name == s.name }); i >= 0 {
		o.solvables[i] = s
	} else {
		o.solvables = append(o.solvables, s)
	}
}

func (o *outcome) note(parent, element xml.StartElement, text string) {
	isMessage := element.Name.Local == "message"
	if isMessage {
		o.messages = append(o.messages, text)
	}
	if isMessage && attribute(element, "type") == "error" || parent.Name.Local == "prompt" && element.Name.Local == "description" {
		o.complaints = append(o.complaints, strings.TrimSpace(text))
	}
}

// failure has Ansible's msg, which says little, and zypper's own words as its cause.
func (o *outcome) failure(format string, args ...any) *module.Failure {
	failure := module.Failf(format, args...).With(*o)
	if words := cmp.Or(strings.Join(o.complaints, "\n"), strings.TrimSpace(o.Stderr)); words != "" {
		return failure.Because(words)
	}
	return failure
}

// summary is the text for --diff.
func (o *outcome) summary() string {
	var text string
	for _, kind := range []struct{ list, label string }{{"to-install", "installed"}, {"to-remove", "removed"}, {"to-upgrade", "upgraded"}} {
		var names []string
		for _, s := range o.solvables {
			if s.list == kind.list && s.list == "to-upgrade" {
				names = append(names, s.name+" ("+s.oldVersion+" => "+s.version+")")
			} else if s.list == kind.list {
				names = append(names, s.name)
			}
		}
		if names != nil {
			text += kind.label + ": " + strings.Join(names, ", ") + "\n"
		}
	}
	return text
}
