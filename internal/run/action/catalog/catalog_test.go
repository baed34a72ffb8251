package catalog

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"muster/internal/base/fqcn"
	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileuse"
	"muster/internal/project/content"
	"muster/internal/run/action"
)

func arguments(t *testing.T, text string) *value.Dict {
	t.Helper()
	parsed, err := value.ParseJSON(text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed.(*value.Dict)
}

func nativeNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(natives().Modules)), maps.Keys(natives().Actions))
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Every native has to be able to describe a task that has no valid arguments, as when they are still templates.
func TestTraitsAgreeWithEachOtherAndTakeAnyArguments(t *testing.T) {
	for _, name := range nativeNames() {
		traits := Traits(name)
		if traits.Effect == module.OnlyReads && traits.Forked || traits.Stoppable && traits.Forked {
			t.Errorf("%s is harmless, and yet takes a fork", name)
		}
		if a, ok := natives().Actions[name]; (traits.Purpose.OnlySets() || traits.Purpose.OnlyChecksOrPrints()) && !(ok && a.Local) {
			t.Errorf("%s only works on variables, and yet may reach a host", name)
		}
		if traits.Delivery != module.ByHost && !traits.NamesArtifacts() {
			t.Errorf("%s has artifacts delivered, but names none", name)
		}
		if traits.Args == nil {
			continue
		}
		for _, odd := range []value.Value{value.None, value.Unknown{}, value.String("{{ x }}"), value.NewList(value.NewDict())} {
			args := value.NewDict()
			for _, option := range slices.Concat(traits.OptionsThat(""), traits.OptionsThat(module.Names), traits.OptionsThat(module.Decides)) {
				args.Set(option.Name, odd)
			}
			before := value.Repr(args)
			traits.Fetches(args)
			if traits.Fact(args); value.Repr(args) != before {
				t.Errorf("%s changed its arguments to %s", name, value.Repr(args))
			}
		}
	}
}

func TestPurposes(t *testing.T) {
	got := map[action.Purpose][]string{}
	for _, name := range nativeNames() {
		got[Traits(name).Purpose] = append(got[Traits(name).Purpose], fqcn.Short(name))
	}
	for purpose, want := range map[action.Purpose]string{
		action.GathersFacts: "gather_facts setup", action.SetsVariables: "set_fact", action.LoadsVariables: "include_vars",
		action.ChangesInventory: "add_host group_by", action.Checks: "assert fail", action.Prints: "debug",
	} {
		if names := strings.Join(got[purpose], " "); names != want {
			t.Errorf("got %s, want %s", names, want)
		}
	}
}

func TestWhichUnknownArgumentsAnActionWaitsFor(t *testing.T) {
	for _, c := range []struct {
		action, option string
		waits          bool
	}{{"set_fact", "name", false}, {"add_host", "colour", false}, {"add_host", "groups", true}, {"group_by", "key", true}, {"debug", "msg", true}} {
		if _, waits := Traits("ansible.builtin." + c.action).Awaits(value.NewDict().Set(c.option, value.NewList(value.Unknown{}))); waits != c.waits {
			t.Errorf("%s with an unknown %s: waits is %t", c.action, c.option, waits)
		}
	}
}

func TestEffectOfACall(t *testing.T) {
	for _, c := range []struct {
		name, args string
		want       module.Effect
	}{
		{"template", `{"validate": ""}`, module.OnlyWritesFiles},
		{"template", `{"validate": "visudo -cf %s"}`, module.ChangesAnything},
		{"unarchive", `{"extra_opts": ["--to-command=sh"]}`, module.ChangesAnything},
		{"deb822_repository", `{"install_python_debian": "no"}`, module.OnlyWritesFiles},
		{"deb822_repository", `{"install_python_debian": "{{ x }}"}`, module.ChangesAnything},
		{"gather_facts", `{}`, module.OnlyReads},
		{"uri", `{}`, module.ChangesAnything},
		{"dnf", `{}`, module.ChangesAnything},
	} {
		if got := Traits("ansible.builtin." + c.name).EffectWith(arguments(t, c.args)); got != c.want {
			t.Errorf("%s %s: got %d, want %d", c.name, c.args, got, c.want)
		}
	}
}

func TestTheUsersOwnModulePromisesNothing(t *testing.T) {
	for _, name := range []string{"ansible.legacy.stat", "ansible.builtin.copy"} {
		if traits := natives().TraitsOf(content.Action{Name: name, Local: true}); traits.Effect != module.ChangesAnything || !traits.MaySetAnyVariable {
			t.Errorf("%s from library/ has %+v", name, traits)
		}
	}
}

func TestFilesAndFetches(t *testing.T) {
	for _, c := range []struct {
		name, args string
		kind       fileuse.Kind
		source     string
		fetches    bool
	}{
		{"copy", `{"src": "a", "dest": "b"}`, fileuse.Write, "files/a", false},
		{"copy", `{"src": "a", "dest": "b", "remote_src": "yes"}`, fileuse.Write, "", false},
		{"copy", `{"src": "a", "dest": "b", "remote_src": "{{ x }}", "force": "no"}`, fileuse.Opaque, "files/a", false},
		{"template", `{"src": "a", "dest": "b"}`, fileuse.Write, "templates/a", false},
		{"include_vars", `{"_raw_params": "a"}`, fileuse.Variables, "vars/a", false},
		{"script", `{"cmd": "'a b' c"}`, fileuse.Opaque, "files/a b", false},
		{"file", `{"name": "a", "state": "absent"}`, fileuse.Remove, "", false},
		{"file", `{"name": "a", "state": "{{ x }}"}`, fileuse.Opaque, "", false},
		{"unarchive", `{"src": "a", "dest": "b"}`, fileuse.Unpack, "files/a", true},
		{"uri", `{"url": "http://h"}`, fileuse.Request, "", false},
		{"uri", `{"url": "http://h", "dest": "a", "method": "POST"}`, fileuse.Opaque, "", true},
		{"apt", `{"name": "vim"}`, fileuse.Opaque, "", false},
		{"apt", `{"deb": "http://h/a.deb"}`, fileuse.Opaque, "", true},
		{"shell", `{"cmd": "cd /tmp && wget http://h/a"}`, fileuse.Opaque, "", true},
		{"command", `{"argv": ["curl", "http://h/health"]}`, fileuse.Opaque, "", false},
	} {
		traits, args := Traits("ansible.builtin."+c.name), arguments(t, c.args)
		use := traits.Files(args)
		if source := strings.Trim(use.Source.Folder+"/"+use.Source.Path, "/"); use.Kind != c.kind || source != c.source || traits.Fetches(args) != c.fetches {
			t.Errorf("%s %s: got %+v, and Fetches is %t", c.name, c.args, use, traits.Fetches(args))
		}
	}
}
