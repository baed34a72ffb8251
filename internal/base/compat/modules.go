package compat

// Modules are the switches that native modules read. They travel to the host with each call.
type Modules struct {
	// NoneIsNotText refuses None for an option of type str or path.
	NoneIsNotText bool
	// KeepsLineEndings makes lineinfile and its kin keep a file's CR and CRLF line endings.
	KeepsLineEndings bool
	// FileAlwaysDiffs puts `diff` in the file module's result even without --diff.
	FileAlwaysDiffs bool
	// LenientCommandSource lets command take both `cmd` and free-form text, and fail with rc 256 when it has no single command.
	LenientCommandSource bool
	// TypedRPMFacts gives an rpm's epoch in package_facts as a number or None, not as text.
	TypedRPMFacts bool
	// NumericJobFlags gives `started`, `finished` and `failed` of an async job as 0 or 1, not as booleans.
	NumericJobFlags bool
	// DiscardIgnoresLimit reports a disk's discard granularity as support_discard even when the disk can discard nothing.
	DiscardIgnoresLimit bool
	// SilentAboutSSHKeys makes the user module keep or replace an existing SSH key without a warning.
	SilentAboutSSHKeys bool
	// MessageOnlyFailures reports a command that cannot start, or a file that slurp cannot read, in `msg` alone, without `exception`.
	MessageOnlyFailures bool
	// RawCrashes reports a module that crashed as "MODULE FAILURE", with what it printed.
	RawCrashes bool
	// OlderWording words the messages of modules as releases before 2.19 did.
	OlderWording bool
	// ReportsDiskUsage adds disk_usage_bytes to what stat and find report, and blocks to the latter.
	ReportsDiskUsage bool
	// ReportsMemberships makes the user module report the groups that the account is in, not those that the task named.
	ReportsMemberships bool
	// SparesPlaceholderHomes keeps the user module from making /nonexistent and its kin for an account that exists.
	SparesPlaceholderHomes bool
	// IgnoresSEUserWithoutSELinux makes the user module drop seuser, with a warning, where SELinux is off.
	IgnoresSEUserWithoutSELinux bool
	// KeepsLocalCommits makes git fail, without force, where it would drop commits that the remote lacks.
	KeepsLocalCommits bool
	// SourcesKeepTheirName names a new deb822_repository file as the task does, not in lower case with hyphens.
	SourcesKeepTheirName bool
	// DirectoryModeForTrees gives directory_mode to the top of a tree that copy takes from the host itself.
	DirectoryModeForTrees bool
	// LoadsExtensionsOnce keeps iptables from naming a match extension twice in one rule.
	LoadsExtensionsOnce bool
	// EachPackageEditable makes pip's editable apply to every name, not only to the first.
	EachPackageEditable bool
	// CPEAndPathFacts adds the facts distribution_cpe_name and device_links.paths.
	CPEAndPathFacts bool
	// StricterOptions refuses an empty split for getent, a path in tempfile's prefix, append without groups, and editable with requirements.
	StricterOptions bool
	// NewerWording words the messages of modules and actions as releases from 2.21 do.
	NewerWording bool
}

// switches lists every field, in the order of its bit.
func (m *Modules) switches() [23]*bool {
	return [...]*bool{
		&m.NoneIsNotText, &m.KeepsLineEndings, &m.FileAlwaysDiffs, &m.LenientCommandSource, &m.NumericJobFlags, &m.TypedRPMFacts,
		&m.DiscardIgnoresLimit, &m.SilentAboutSSHKeys, &m.MessageOnlyFailures, &m.RawCrashes, &m.OlderWording,
		&m.NewerWording, &m.StricterOptions, &m.CPEAndPathFacts, &m.EachPackageEditable, &m.LoadsExtensionsOnce,
		&m.DirectoryModeForTrees, &m.SourcesKeepTheirName, &m.KeepsLocalCommits, &m.IgnoresSEUserWithoutSELinux,
		&m.SparesPlaceholderHomes, &m.ReportsMemberships, &m.ReportsDiskUsage,
	}
}

// Wording picks the text of a message that ansible-core 2.21 changed.
func (m *Modules) Wording(before, newer string) string {
	if m.NewerWording {
		return newer
	}
	return before
}

// Bits packs the switches for the wire.
func (m *Modules) Bits() (bits int64) {
	for i, on := range m.switches() {
		if *on {
			bits |= 1 << i
		}
	}
	return bits
}

// SetBits is the inverse of Bits.
func (m *Modules) SetBits(bits int64) {
	for i, on := range m.switches() {
		*on = bits&(1<<i) != 0
	}
}
