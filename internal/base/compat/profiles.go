package compat

import (
	"fmt"
	"slices"
	"strings"
)

// row gives the profile of the ansible-core releases from major.minor until the row above.
type row struct {
	major, minor int
	profile      *Profile
}

// table has the newest releases first. Of the rows that share a name, --compat takes the first.
func table() []row {
	before218 := Classic()
	before218.StrictIntegers = true
	before216 := *before218
	before216.TimeoutFlagHasDefault = true
	return []row{
		{2, 21, Next()},
		{2, 19, Current()},
		{2, 18, Classic()},
		{2, 16, before218},
		{0, 0, &before216},
	}
}

// Names lists what --compat accepts.
func Names() []string {
	var names []string
	for _, r := range table() {
		names = append(names, r.profile.Name)
	}
	return slices.Compact(names)
}

// Named returns the profile that --compat names.
func Named(name string) (*Profile, error) {
	for _, r := range table() {
		if r.profile.Name == name {
			return r.profile, nil
		}
	}
	return nil, fmt.Errorf("unknown profile %q: choose one of %s", name, strings.Join(Names(), ", "))
}

// ForCore returns the profile that an ansible-core release belongs to.
func ForCore(major, minor int) *Profile {
	for _, r := range table() {
		if major > r.major || major == r.major && minor >= r.minor {
			return r.profile
		}
	}
	return Current()
}

// MostLenient is the profile that refuses the fewest playbooks, for reading one that is not to be run.
func MostLenient() *Profile { return Classic() }

// Current follows ansible-core 2.20. It is the profile when no ansible-core is installed.
func Current() *Profile {
	return &Profile{Name: "current", Version: "2.20.3"}
}

// Next follows ansible-core 2.22, and stands for 2.21 too.
func Next() *Profile {
	return &Profile{
		Name:    "next",
		Version: "2.22.0",

		TaskVariable:            true,
		SaltIsSeed:              true,
		YAMLDecrypts:            true,
		EscapesExtendedRegex:    true,
		StrftimeOfDatetime:      true,
		FirstFoundFollowsAction: true,
		ChecksLoopNames:         true,
		MissingEntryFailsTask:   true,
		IgnoresBadPriority:      true,
		UniformResults:          true,

		Modules: Modules{
			ReportsDiskUsage:            true,
			ReportsMemberships:          true,
			SparesPlaceholderHomes:      true,
			IgnoresSEUserWithoutSELinux: true,
			KeepsLocalCommits:           true,
			SourcesKeepTheirName:        true,
			DirectoryModeForTrees:       true,
			LoadsExtensionsOnce:         true,
			EachPackageEditable:         true,
			CPEAndPathFacts:             true,
			StricterOptions:             true,
			NewerWording:                true,
		},
	}
}

// Classic follows ansible-core 2.17 and 2.18, and accepts what earlier releases had.
func Classic() *Profile {
	return &Profile{
		Name:    "classic",
		Version: "2.18.6",

		RendersToText:           true,
		PrintsTuples:            true,
		NewlineOptionEndsFile:   true,
		RendersFilesWithoutTags: true,
		EagerErrors:             true,
		SpecialNames:            true,
		OmitIsText:              true,
		TruthyConditions:        true,
		BracesInConditions:      true,
		LenientHostvars:         true,
		TestsAsFilters:          true,
		OlderTemplateWording:    true,

		BoolKeepsNone:          true,
		YAMLAllKeepsNone:       true,
		SilentCoercions:        true,
		LenientSizes:           true,
		AnyPasslibScheme:       true,
		PprintSorts:            true,
		StringClasses:          true,
		ScalarsAsLists:         true,
		DictTermsAreKeys:       true,
		FirstFoundInFiles:      true,
		VarsDefaultHidesErrors: true,
		LookupsReturnAnything:  true,
		ManagedSettingWins:     true,
		PluginsIgnoreTrust:     true,

		RemovedKeywords:          true,
		RemovedOptions:           true,
		CommandLineLists:         true,
		SetFactBooleans:          true,
		LoopStopsAtError:         true,
		StepsThroughRunRoles:     true,
		HandlersFailPastRescue:   true,
		EndingInRescueFails:      true,
		ActionsCatchRefusals:     true,
		FailedTaskIsUnsafe:       true,
		ArgsFromText:             true,
		NamesFailSilently:        true,
		FailuresWithoutException: true,
		DebugTakesAnyVar:         true,
		DebugShowsUntrustedVar:   true,
		DebugSaysNotDefined:      true,
		OlderTaskWording:         true,

		UnsafeIsText:                 true,
		SkipsINIFiles:                true,
		PlainInventoryListing:        true,
		ComposesWithoutLookups:       true,
		NoneNamesGroups:              true,
		NumbersNameGroups:            true,
		InventoryMayUseReservedNames: true,
		OlderDataWording:             true,

		ActionWarningsSetting: true,
		GatherSettings:        true,
		PluralCollectionsPath: true,
		PlainFactCache:        true,

		NoErrorBlock:              true,
		WrapsWarnings:             true,
		NoLogHidesLoop:            true,
		DebugShowsLoopVars:        true,
		ShowsLocalDelegateAddress: true,

		LocalBecomeFailureIsResult: true,
		LookupsSettleKeys:          true,

		LogOmitsProgress:    true,
		LogOmitsLevels:      true,
		OlderConsoleWording: true,

		Modules: Modules{
			NoneIsNotText:        true,
			KeepsLineEndings:     true,
			FileAlwaysDiffs:      true,
			LenientCommandSource: true,
			NumericJobFlags:      true,
			TypedRPMFacts:        true,
			DiscardIgnoresLimit:  true,
			SilentAboutSSHKeys:   true,
			MessageOnlyFailures:  true,
			RawCrashes:           true,
			OlderWording:         true,
		},
	}
}
