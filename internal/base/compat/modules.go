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
	// NewerWording words the messages of modules and actions as releases from 2.21 do.
	NewerWording bool
}

// switches lists every field, in the order of its bit.
func (m *Modules) switches() [11]*bool {
	return [...]*bool{
		&m.NoneIsNotText, &m.KeepsLineEndings, &m.FileAlwaysDiffs, &m.LenientCommandSource, &m.NumericJobFlags,
		&m.DiscardIgnoresLimit, &m.SilentAboutSSHKeys, &m.MessageOnlyFailures, &m.RawCrashes, &m.OlderWording,
		&m.NewerWording,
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
