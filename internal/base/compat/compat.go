// Package compat is the one table of differences between the behaviour profiles.
// Code asks for a switch by name, and never which profile or release it has. Each switch names one behaviour,
// except that an area has one switch for the wording of its messages, which decides nothing else.
package compat

// Profile is a set of behaviour switches. The zero value of every switch is the current behaviour.
type Profile struct {
	// Name is for --compat and for showing. No behaviour depends on it.
	Name string
	// Version is what ansible_version reports when no ansible-core is installed.
	Version string

	// Templating.

	// RendersToText renders a template to text and reads lists, dicts and booleans back from it.
	RendersToText bool
	// PrintsTuples prints a tuple as `(1, 2)`, not as a list.
	PrintsTuples bool
	// NewlineOptionEndsFile applies a template's own newline_sequence to its trailing newlines too.
	NewlineOptionEndsFile bool
	// RendersFilesWithoutTags puts a template file through Jinja even when it has no tags, which rewrites its line endings.
	RendersFilesWithoutTags bool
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
	// OlderTemplateWording words the errors of templates, conditions, filters and lookups as releases before 2.19 did.
	OlderTemplateWording bool

	// Filters and lookups.

	// BoolKeepsNone makes the bool filter pass None on, not turn it into false.
	BoolKeepsNone bool
	// YAMLAllKeepsNone makes from_yaml_all pass None on, not turn it into an empty list.
	YAMLAllKeepsNone bool
	// SilentCoercions leaves out the deprecation warning of a filter, such as bool or from_yaml, whose input has the wrong type.
	SilentCoercions bool
	// LenientSizes lets human_to_bytes take a misspelt unit, and ignore stray text.
	LenientSizes bool
	// AnyPasslibScheme leaves a scheme that password_hash does not know to Python's passlib, and does not refuse it.
	AnyPasslibScheme bool
	// PprintSorts makes the pprint filter sort the keys of dicts and fold long lines.
	PprintSorts bool
	// StringClasses makes `type_debug` tell AnsibleUnicode and AnsibleUnsafeText from str.
	StringClasses bool
	// SaltIsSeed makes password_hash and the password lookup derive the salt from the one given, as libxcrypt does.
	SaltIsSeed bool
	// YAMLDecrypts makes to_yaml write a vault value as its plaintext, unless vault_behavior says otherwise.
	YAMLDecrypts bool
	// EscapesExtendedRegex has regex_escape take posix_extended, on which playbooks for older releases see it fail.
	EscapesExtendedRegex bool
	// StrftimeOfDatetime makes the strftime filter know %f, and know no zone but UTC.
	StrftimeOfDatetime bool
	// ScalarsAsLists makes the nested, together and subelements lookups take a scalar as a list of one.
	ScalarsAsLists bool
	// DictTermsAreKeys makes with_items walk the keys of a dict, and with_list refuse one.
	DictTermsAreKeys bool
	// FirstFoundInFiles makes a call of the first_found lookup search the files/ folders too.
	FirstFoundInFiles bool
	// FirstFoundFollowsAction makes a call of the first_found lookup search the folders that suit the action, as its loop does.
	FirstFoundFollowsAction bool
	// VarsDefaultHidesErrors makes the vars lookup give its default also for a variable whose template is undefined.
	VarsDefaultHidesErrors bool
	// LookupsReturnAnything lets a lookup plugin return text or a dict where a list is due.
	LookupsReturnAnything bool
	// ManagedSettingWins lets the ansible_managed setting override the variable of that name.
	ManagedSettingWins bool
	// PluginsIgnoreTrust says that Python plugins cannot tell the user's text from their own, so none that they return is evaluated.
	// It is asked of the installed ansible-core's profile, whatever --compat says.
	PluginsIgnoreTrust bool

	// Playbooks.

	// RemovedKeywords accepts `include:`, `sudo:` and their kin, with a warning.
	RemovedKeywords bool
	// RemovedOptions accepts `sha256sum` and `warn`, with a warning.
	RemovedOptions bool
	// CommandLineLists makes ansible_run_tags, ansible_skip_tags and ansible_inventory_sources lists, not tuples.
	CommandLineLists bool
	// TaskVariable defines `_task` throughout a task, not only where its result is judged or register has expressions.
	TaskVariable bool
	// UniformResults gives every registered result the same keys, such as `failed`, and leaves out those that are null.
	UniformResults bool
	// SetFactBooleans makes set_fact store "yes", "no", "true" and "false" as booleans.
	SetFactBooleans bool
	// ChecksLoopNames refuses a loop_var or index_var that a template could not spell.
	ChecksLoopNames bool
	// MissingEntryFailsTask makes a role's missing tasks_from file, and its kin, fail the task and not the whole run.
	MissingEntryFailsTask bool
	// LoopStopsAtError ends a loop, and drops its results, at the first item that cannot be rendered.
	LoopStopsAtError bool
	// StrictIntegers keeps 1.0 from passing for an int in a role's argument spec. Only releases before 2.18 have it.
	StrictIntegers bool
	// ArgsFromText accepts `args: "{{ x }}"` where x is text of the form key=value.
	ArgsFromText bool
	// NamesFailSilently shows a name that cannot be rendered as it was written, without a warning.
	NamesFailSilently bool
	// FailuresWithoutException gives a failed result an `exception` key only when there is a traceback to put in it.
	FailuresWithoutException bool
	// DebugTakesAnyVar makes debug show a `var` that is not text under the name of its class, and not fail.
	DebugTakesAnyVar bool
	// DebugShowsUntrustedVar makes debug show a `var` that came from a host unevaluated, and not fail.
	DebugShowsUntrustedVar bool
	// DebugSaysNotDefined makes debug show an undefined `var` as "VARIABLE IS NOT DEFINED!", without a warning.
	DebugSaysNotDefined bool
	// StepsThroughRunRoles has a host keep step through a role that it does not run again, where it would wait after it.
	StepsThroughRunRoles bool
	// HandlersFailPastRescue counts a handler's failure as failed, not rescued, although the outermost block rescues it.
	HandlersFailPastRescue bool
	// EndingInRescueFails leaves a host failed that end_host or end_play ends in the outermost block's rescue section.
	EndingInRescueFails bool
	// ActionsCatchRefusals lets failed_when and `until` judge what script, template, unarchive and their kin give up with.
	ActionsCatchRefusals bool
	// FailedTaskIsUnsafe keeps the templates in ansible_failed_task from being rendered where it is read.
	FailedTaskIsUnsafe bool
	// OlderTaskWording words the errors and warnings of playbooks and tasks as releases before 2.19 did, without "Task failed:".
	OlderTaskWording bool

	// Modules holds the switches that travel to the host.
	Modules Modules

	// Data files and inventories.

	// UnsafeIsText keeps `!unsafe 1` a string.
	UnsafeIsText bool
	// SkipsINIFiles leaves out the *.ini files of an inventory directory.
	SkipsINIFiles bool
	// PlainInventoryListing leaves `_meta.profile` out of `inventory --list`, and tags only the strings marked unsafe.
	PlainInventoryListing bool
	// NumbersNameGroups lets the key of a keyed group be a number, unless jinja2_native is on.
	NumbersNameGroups bool
	// NoneNamesGroups makes a null item of a keyed group's key the word None, where others take it for empty.
	NoneNamesGroups bool
	// ComposesWithoutLookups makes a lookup fail in the expressions of `compose` and `keyed_groups`.
	ComposesWithoutLookups bool
	// IgnoresBadPriority warns of an ansible_group_priority that is no number, and does not fail the source.
	IgnoresBadPriority bool
	// InventoryMayUseReservedNames leaves out the warning about a variable in the inventory that is named like a keyword.
	InventoryMayUseReservedNames bool
	// OlderDataWording words the faults of YAML files and inventory sources as releases before 2.19 did.
	OlderDataWording bool

	// Settings.

	// ActionWarningsSetting lets action_warnings=False hide the warnings of modules.
	ActionWarningsSetting bool
	// GatherSettings honours gather_subset, gather_timeout and fact_path in ansible.cfg.
	GatherSettings bool
	// PluralCollectionsPath honours collections_paths beside collections_path.
	PluralCollectionsPath bool
	// TimeoutFlagHasDefault says that Python plugins expect a value for --timeout even when it was not given.
	// Only releases before 2.16 have it, and it is asked of the installed ansible-core's profile.
	TimeoutFlagHasDefault bool
	// PlainFactCache keeps a host's cached facts as bare JSON under its name, without a schema prefix.
	PlainFactCache bool

	// Output.

	// NoErrorBlock leaves out the "[ERROR]:" block before a failed task's line, and shows a note of its traceback.
	NoErrorBlock bool
	// WrapsWarnings wraps a warning to the width of the terminal.
	WrapsWarnings bool
	// NoLogHidesLoop shows the items of a no_log loop without labels, and its summary as a plain result.
	NoLogHidesLoop bool
	// DebugShowsLoopVars keeps ansible_loop_var and its kin in what debug shows.
	DebugShowsLoopVars bool
	// ShowsLocalDelegateAddress shows a delegate's ansible_host also when its connection is local.
	ShowsLocalDelegateAddress bool
	// LocalBecomeFailureIsResult lets failed_when judge a become command that gives up on a local connection, as it does over SSH.
	LocalBecomeFailureIsResult bool
	// LookupsSettleKeys keeps a template in a mapping's key from being rendered after a lookup has returned it.
	LookupsSettleKeys bool
	// LogOmitsProgress keeps task paths, retries, async polls and transfers out of the log_path file.
	LogOmitsProgress bool
	// LogOmitsLevels leaves INFO, WARNING and ERROR out of the lines of the log_path file.
	LogOmitsLevels bool
	// OlderConsoleWording words the console's own lines, such as "ERROR!", as releases before 2.19 did.
	OlderConsoleWording bool
}

// TemplateWording picks the profile's text for an error of a template, filter or lookup.
func (p *Profile) TemplateWording(current, older string) string {
	if p.OlderTemplateWording {
		return older
	}
	return current
}

// TaskWording picks the profile's text for a message about a playbook or a task.
func (p *Profile) TaskWording(current, older string) string {
	if p.OlderTaskWording {
		return older
	}
	return current
}
