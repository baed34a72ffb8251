// Package compat is the one table of differences between the behaviour profiles.
// Code asks for a switch by name and never compares versions.
package compat

import "fmt"

// Profile is a set of behaviour switches. The zero value of every switch is the current behaviour.
type Profile struct {
	Name string
	// Version is what ansible_version reports when no ansible-core is installed.
	Version string

	// Templating.

	// TextResults renders a template to text and reads lists, dicts and booleans back from it.
	TextResults bool
	// EagerErrors fails at a filter, test or call that meets an undefined value or goes wrong, not where the result is used.
	EagerErrors bool
	// SpecialNames lets a template use `x.__class__` and `d.__setitem__`.
	SpecialNames bool
	// OmitIsText makes `omit` a placeholder string while a template runs.
	OmitIsText bool
	// TruthyConditions accepts a condition of any type.
	TruthyConditions bool
	// BracesInConditions renders a condition as a template before evaluating it.
	BracesInConditions bool
	// LenientHostvars gives the text of a template in `hostvars` that cannot be rendered, where others find it undefined.
	LenientHostvars bool
	// TestsAsFilters accepts `result|succeeded`, with a warning.
	TestsAsFilters bool

	// Filters and lookups.

	// LenientFilters lets `bool` pass None on, `human_to_bytes` ignore trailing text, and `from_yaml` take
	// data that is not text, all without a warning.
	LenientFilters bool
	// StringClasses makes `type_debug` tell AnsibleUnicode and AnsibleUnsafeText from str.
	StringClasses bool
	// ScalarsAsLists makes the nested, together and subelements lookups take a scalar as a list of one.
	ScalarsAsLists bool
	// DictTermsAreKeys makes with_items walk the keys of a dict, and with_list refuse one.
	DictTermsAreKeys bool
	// FirstFoundInFiles makes a call of the first_found lookup search the files/ folders too.
	FirstFoundInFiles bool
	// LookupsReturnAnything lets a lookup plugin return text or a dict where a list is due.
	LookupsReturnAnything bool
	// ManagedSettingWins lets the ansible_managed setting override the variable of that name.
	ManagedSettingWins bool
	// OlderPluginErrors words the errors of filters and lookups as releases before 2.19 did.
	OlderPluginErrors bool

	// Playbooks.

	// RemovedKeywords accepts `include:`, `sudo:` and their kin, with a warning.
	RemovedKeywords bool
	// RemovedOptions accepts `sha256sum` and `warn`, with a warning.
	RemovedOptions bool
	// SetFactBooleans makes set_fact store "yes", "no", "true" and "false" as booleans.
	SetFactBooleans bool
	// LoopStopsAtError ends a loop, and drops its results, at the first item that cannot be rendered.
	LoopStopsAtError bool
	// StrictIntegers keeps 1.0 from passing for an int in a role's argument spec. Only releases before 2.18 have it.
	StrictIntegers bool

	// Data files and inventories.

	// UnsafeIsText keeps `!unsafe 1` a string.
	UnsafeIsText bool
	// SkipsINIFiles leaves out the *.ini files of an inventory directory.
	SkipsINIFiles bool
	// PlainInventoryListing leaves `_meta.profile` out of `inventory --list`, and tags only the strings marked unsafe.
	PlainInventoryListing bool

	// GatherSettings honours gather_subset, gather_timeout and fact_path in ansible.cfg.
	GatherSettings bool
	// PluralCollectionsPath honours collections_paths beside collections_path.
	PluralCollectionsPath bool
	// PlainFactCache keeps a host's cached facts as bare JSON under its name, without a schema prefix.
	PlainFactCache bool

	// Output.

	// PlainErrors reports a failed task without the "Task failed:" wording and the separate error block.
	PlainErrors bool
	// OlderConsole wraps warnings, and shows delegates and the loops of debug and no_log tasks as releases before 2.19 did.
	OlderConsole bool
}

// Current follows ansible-core 2.20.
func Current() *Profile {
	return &Profile{Name: "current", Version: "2.20.3"}
}

// Classic follows ansible-core 2.17 and 2.18, and accepts what earlier releases had.
func Classic() *Profile {
	return &Profile{
		Name:    "classic",
		Version: "2.18.6",

		TextResults:        true,
		EagerErrors:        true,
		SpecialNames:       true,
		OmitIsText:         true,
		TruthyConditions:   true,
		BracesInConditions: true,
		LenientHostvars:    true,
		TestsAsFilters:     true,

		LenientFilters:     true,
		StringClasses:      true,
		ScalarsAsLists:     true,
		DictTermsAreKeys:   true,
		FirstFoundInFiles:  true,
		ManagedSettingWins: true,
		OlderPluginErrors:  true,

		RemovedKeywords:  true,
		RemovedOptions:   true,
		SetFactBooleans:  true,
		LoopStopsAtError: true,
		GatherSettings:   true,
		PlainFactCache:   true,

		LookupsReturnAnything: true,
		PluralCollectionsPath: true,

		UnsafeIsText:          true,
		SkipsINIFiles:         true,
		PlainInventoryListing: true,

		PlainErrors:  true,
		OlderConsole: true,
	}
}

// Named returns the profile that --compat names.
func Named(name string) (*Profile, error) {
	switch name {
	case "current":
		return Current(), nil
	case "classic":
		return Classic(), nil
	}
	return nil, fmt.Errorf("unknown profile %q: choose current or classic", name)
}

// ForCore returns the profile that an ansible-core release belongs to.
func ForCore(major, minor int) *Profile {
	if major == 2 && minor < 19 {
		classic := Classic()
		classic.StrictIntegers = minor < 18
		return classic
	}
	return Current()
}

// PluginWording picks the profile's text for an error of a filter or lookup.
func (p *Profile) PluginWording(current, older string) string {
	if p.OlderPluginErrors {
		return older
	}
	return current
}

// Wording picks the profile's text for a message about a playbook or a task.
func (p *Profile) Wording(current, plain string) string {
	if p.PlainErrors {
		return plain
	}
	return current
}
