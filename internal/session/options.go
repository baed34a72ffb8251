package session

import (
	"fmt"
	"slices"
	"strings"

	"muster/internal/base/process"
	"muster/internal/base/value"
	"muster/internal/project/inventory"
	"muster/internal/session/console"
	"muster/internal/session/passwords"
)

// Options are all that a session is built from. What is left at zero comes from ansible.cfg and the environment.
type Options struct {
	// Console is required, and serves one session.
	Console *console.Console
	// Process is the working directory and the environment of the session, and of the programs that it starts.
	// The process's own still count for the caches, registry logins, proxies, and Jinja's filters on paths.
	Process process.Environment
	// Command is the command line that the history shows, program first.
	Command []string
	// CalledAs is the name of the Ansible command that muster stands in for, if any.
	CalledAs string
	// Impatient is closed when an interrupted run is to stop waiting for what its hosts have begun.
	Impatient <-chan struct{}

	// Compat names the behaviour profile.
	Compat    string
	Verbosity int

	Inventory []string
	// Hosts are added to those of Inventory. Unless they are nil, the configured inventory does not stand in for that.
	Hosts []inventory.Given
	Limit string
	Slice inventory.Slice
	// ModulePath holds folders of modules to search first. One entry may have several, with colons between them.
	ModulePath []string
	FlushCache bool

	// ExtraVars are written as for -e. Variables outrank them, and SecretVariables outrank both and are masked as a vault's are.
	ExtraVars                  []string
	Variables, SecretVariables *value.Dict
	Vault                      passwords.VaultSources
	Passwords                  passwords.Sources
	// Answers, if set, stand in for the sources of passwords.
	Answers *Answers

	Connection Connection
	Output     Output

	Check, Diff bool
	// FailOnChange ends a check with a summary, and with ErrDrift if anything would change.
	FailOnChange bool
	// Forks is how many hosts work at once, or AllForks.
	Forks int
	// RunOnce, Modules and FetchVia replace the settings of those names.
	RunOnce, Modules, FetchVia string

	// One entry of Tags or SkipTags may have several, with commas between them.
	Tags, SkipTags []string
	// StartAt skips the tasks before the first whose name matches. Step asks before each task.
	StartAt             string
	Step, ForceHandlers bool

	// onTrial is set in the session that tests an ansible-core.
	onTrial bool
}

// AllForks lifts every limit on the hosts that work at once.
const AllForks = -1

// Connection says how hosts are reached, and as whom tasks run.
type Connection struct {
	Transport, User, PrivateKey string
	// Timeout is in seconds.
	Timeout                     int
	SSHCommonArgs, SSHExtraArgs string

	Become                   bool
	BecomeMethod, BecomeUser string
}

// Output says how a run is shown and recorded.
type Output struct {
	// Format is one of OutputFormats.
	Format string
	// OnStderr shows the run on standard error, which leaves standard output to the caller.
	OnStderr bool
	// Stream shows commands' output as it is written. Slowest ends the run with the tasks that took longest.
	Stream, Slowest bool
	ShowSecrets     bool
	NoHistory       bool
	ARAServer       string
}

// CheckChoice refuses a value that is neither empty nor one of the choices. It names the option by its flag.
func CheckChoice(flag, given string, choices ...string) error {
	if given == "" || slices.Contains(choices, given) {
		return nil
	}
	return UsageError{fmt.Errorf("--%s is %q; choose one of %s", flag, given, strings.Join(choices, ", "))}
}

// SplitAll takes apart texts that may each hold a list.
func SplitAll(given []string, separator string) []string {
	var parts []string
	for _, text := range given {
		for part := range strings.SplitSeq(text, separator) {
			parts = append(parts, strings.TrimSpace(part))
		}
	}
	return parts
}
