package pip

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"
)

// requirement is one thing to ask pip for, such as "requests>=2,<3".
type requirement string

// parseRequirements takes the names as a list or as text with commas, where a comma may also be part of one.
func parseRequirements(names []string, version string) ([]requirement, error) {
	var all []requirement
	for _, name := range names {
		for piece := range strings.SplitSeq(name, ",") {
			piece = strings.TrimSpace(piece)
			if last := len(all) - 1; last >= 0 && (strings.IndexAny(piece, "<>=!") == 0 || strings.HasPrefix(piece, "~=") || all[last].inExtras()) {
				all[last] += requirement("," + piece)
			} else if piece != "" {
				all = append(all, requirement(piece))
			}
		}
	}
	switch version = strings.TrimSpace(version); {
	case version == "" || len(all) == 0:
	case len(all) > 1:
		return nil, errors.New("'version' argument is ambiguous when installing multiple package distributions. " +
			"Please specify version restrictions next to each package in 'name' argument.")
	case strings.ContainsAny(string(all[0]), "<>=") && !strings.Contains(string(all[0]), "/"):
		return nil, errors.New("The 'version' argument conflicts with any version specifier provided along with a package name. " +
			"Please keep the version specifier, but remove the 'version' argument.")
	case unicode.IsDigit(rune(version[0])):
		all[0] += requirement("==" + version)
	default:
		all[0] += requirement(version)
	}
	return all, nil
}

func (r requirement) inExtras() bool {
	return strings.Count(string(r), "[") > strings.Count(string(r), "]")
}

func (r requirement) isCheckout() bool {
	system, _, found := strings.Cut(string(r), "+")
	return found && (system == "git" || system == "hg" || system == "svn" || system == "bzr")
}

// split returns the project's name, normalised, and what follows it.
func (r requirement) split() (project, rest string) {
	rest = strings.TrimLeftFunc(string(r), func(c rune) bool { return unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune("-_.", c) })
	return strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToLower(string(r)[:len(r)-len(rest)])), strings.TrimSpace(rest)
}

// satisfiedIn reports whether a virtual environment's files show that pip would do nothing, and what it would say.
// It is sure only of plain names and exact versions, whose own dependencies are all there.
func satisfiedIn(env string, wanted []requirement) (string, bool) {
	folders, _ := filepath.Glob(filepath.Join(env, "lib", "*", "site-packages", "*.dist-info"))
	installed := map[string]string{}
	for _, folder := range folders {
		name, _, _ := strings.Cut(filepath.Base(folder), "-")
		project, _ := requirement(name).split()
		installed[project] = folder
	}
	var said strings.Builder
	checked := map[string]bool{}
	for _, r := range wanted {
		project, rest := r.split()
		_, version, _ := strings.Cut(strings.TrimSuffix(filepath.Base(installed[project]), ".dist-info"), "-")
		if rest != "" && rest != "=="+version || !isComplete(project, installed, checked) {
			return "", false
		}
		fmt.Fprintf(&said, "Requirement already satisfied: %s in %s (%s)\n", r, filepath.Dir(installed[project]), version)
	}
	return said.String(), true
}

func isComplete(project string, installed map[string]string, checked map[string]bool) bool {
	if checked[project] {
		return true
	}
	checked[project] = true
	metadata, err := os.ReadFile(installed[project] + "/METADATA")
	if err != nil || installed[project] == "" {
		return false
	}
	for line := range strings.Lines(string(metadata)) {
		// A dependency with a marker, after a semicolon, may rightly be absent.
		if needed, ok := strings.CutPrefix(line, "Requires-Dist: "); ok && !strings.Contains(needed, ";") {
			if dependency, _ := requirement(needed).split(); !isComplete(dependency, installed, checked) {
				return false
			}
		}
	}
	return true
}
