package dnf

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"muster/internal/host/module"
)

const someFailed = "Failed to install some of the specified packages"

// refusal is a failure that comes before dnf is asked.
func refusal(msg string) *module.Failure { return module.Failf("%s", msg).Set("results", []string{}) }

func (t *task) failure(msg string, failures ...string) *module.Failure {
	failure := module.Failf("%s", msg).Set("failures", append([]string{}, failures...)).Set("rc", 1)
	if t.five {
		return failure
	}
	return failure.Set("results", []string{})
}

func (t *task) missing(specs []string) error {
	var failures []string
	for _, spec := range specs {
		if spec[0] == '@' && !t.five {
			return noGroup(spec[1:])
		}
		failures = append(failures, "No package "+spec+" available.")
	}
	return t.failure(someFailed, failures...)
}

// attempted is a transaction that failed, with the packages that dnf had chosen by then.
type attempted struct {
	transaction
	rows []row
}

// These patterns are compiled when dnf has failed, and not at each start of the agent.
const (
	noMatch   = `(?m)^No match for argument: (.+)$`
	noSet     = `(?m)^Module or Group '(.+)' is not available\.$`
	filtered  = `(?m)^All matches were filtered out by \w+ filtering for argument: (.+)$`
	unsigned  = `(?m)^(?:Package (\S+) is not signed|Public key for (\S+) is not installed)`
	chattered = `^(Updating and loading repositories:|Repositories loaded\.|Failed to resolve the transaction:|Total size of .*|` +
		`After this operation, .*|Running transaction|-+|.* [\d?]+% \|.*|>>> Already downloaded|Warning: skipped .*|)$`
	progress = `^(  \S.*: .* \d+/\d+ *)?$`
)

func unmatched(out module.Outcome) (specs []string) {
	for _, parts := range regexp.MustCompile(noMatch).FindAllStringSubmatch(out.Stdout+out.Stderr, -1) {
		specs = append(specs, parts[1])
	}
	return specs
}

// explain gives dnf's own words, under the msg that playbooks know from Ansible. tried is nil outside a transaction.
func (t *task) explain(out module.Outcome, tried *attempted) error {
	if t.five {
		return t.explainFive(out, tried)
	}
	all := out.Stdout + out.Stderr
	before, words, found := strings.Cut("\n"+out.Stderr, "\nError: ")
	if words = strings.TrimRight(words, "\n"); !found {
		words, before = strings.TrimSpace(out.Stderr), ""
	}
	set := regexp.MustCompile(noSet).FindStringSubmatch(all)
	switch {
	case tried == nil || strings.HasPrefix(words, "Failed to download metadata"):
		return refusal(words).Set("rc", 1).Because(strings.TrimSpace(before))
	case strings.HasPrefix(words, "There are no enabled repositories"):
		return t.missing(tried.specs)
	case set != nil:
		return noGroup(set[1])
	case strings.HasPrefix(words, "Unable to find a match"):
		var failures []string
		for _, spec := range unmatched(out) {
			failures = append(failures, "No package "+spec+" available.")
		}
		for _, parts := range regexp.MustCompile(filtered).FindAllStringSubmatch(all, -1) {
			failures = append(failures, parts[1]+" "+parts[0])
		}
		return t.failure(someFailed, failures...)
	case strings.HasPrefix(words, "\n Problem"):
		return t.failure("Depsolve Error occurred: " + words)
	case strings.HasPrefix(words, "Error downloading packages:"):
		return t.failure("Failed to download packages: " + strings.TrimSpace(strings.TrimPrefix(words, "Error downloading packages:")))
	case words == "Transaction failed":
		return t.failure(someFailed).Set("failures", [][]string{scriptletOutput(out.Stdout)}).Because(strings.TrimSpace(before))
	case words == "GPG check FAILED":
		return signatureFailure(all, before, tried.rows)
	}
	return t.failure("Unknown Error occurred: " + words).Because(strings.TrimSpace(before))
}

// scriptletOutput is what rpm and the packages printed between dnf's lines of regexp.MustCompile(progress).
func scriptletOutput(stdout string) []string {
	_, text, _ := strings.Cut(stdout, "\nRunning transaction\n")
	text, _, _ = strings.Cut(text, "\nFailed:\n")
	text, _, _ = strings.Cut(text, "\nInstalled:\n")
	return slices.DeleteFunc(strings.Split(text, "\n"), regexp.MustCompile(progress).MatchString)
}

func signatureFailure(all, otherwise string, rows []row) error {
	if parts := regexp.MustCompile(unsigned).FindStringSubmatch(all); parts != nil {
		for _, r := range rows {
			if strings.HasPrefix(parts[1]+parts[2], r.Name+"-"+r.Version+"-") {
				return module.Failf("Failed to validate GPG signature for %s: %s", r.Package, parts[0])
			}
		}
		otherwise = parts[0]
	}
	return module.Failf("Failed to validate GPG signature: %s", strings.TrimSpace(otherwise))
}

func (t *task) explainFive(out module.Outcome, tried *attempted) error {
	const badSignature = "Signature verification failed."
	text, _, _ := strings.Cut(out.Stderr, "You can try to add to command line:")
	var messages []string
	chatter, unknown := regexp.MustCompile(chattered), regexp.MustCompile(noMatch)
	for line := range strings.Lines(text) {
		switch line = strings.TrimRight(line, " \n"); {
		case chatter.MatchString(line):
		case strings.HasPrefix(line, " ") && messages != nil:
			messages[len(messages)-1] += "\n" + line
		default:
			messages = append(messages, unknown.ReplaceAllString(line, "No package $1 available."))
		}
	}
	resolving := strings.Contains(text, "Failed to resolve the transaction:")
	switch words := strings.Join(messages, "\n"); {
	case resolving && strings.Contains("\n"+words, "\nProblem"):
		return t.failure("Depsolve Error occurred", messages...)
	case strings.Contains(words, badSignature):
		_, problems, _ := strings.Cut(words, badSignature)
		return t.failure("Failed to validate GPG signatures: " + strings.ReplaceAll(strings.TrimSpace(problems), "\n", ","))
	case resolving || tried != nil && tried.rows != nil:
		return t.failure(someFailed, messages...)
	case messages == nil:
		return t.failure(fmt.Sprintf("dnf5 ended with status %d, and gave no reason", out.RC))
	default:
		last := len(messages) - 1
		return t.failure(messages[last]).Because(strings.Join(messages[:last], "\n"))
	}
}
