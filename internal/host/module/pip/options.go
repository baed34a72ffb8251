package pip

import (
	"slices"
	"strings"
)

// option is one of pip's, by its long name. One without a name is a requirement.
type option struct{ name, value string }

// These are the options that are followed by a value, and those that `pip install` has and `pip download` lacks.
const (
	optionsWithValue = "requirement constraint editable index-url pypi-url extra-index-url find-links trusted-host proxy cert client-cert " +
		"timeout default-timeout retries resume-retries cache-dir log log-file local-log src exists-action keyring-provider use-feature use-deprecated " +
		"no-binary only-binary platform python-version implementation abi progress-bar global-option build-option hash python group " +
		"build-constraint uploaded-prior-to target root prefix upgrade-strategy root-user-action report install-option config-settings"
	installOptions = "upgrade force-reinstall ignore-installed user no-user compile no-compile no-warn-script-location no-warn-conflicts " +
		"break-system-packages dry-run target root prefix upgrade-strategy root-user-action report install-option config-settings"
	otherFlags = "no-index no-deps no-dependencies pre isolated quiet verbose no-cache-dir"
)

func among(names, name string) bool { return slices.Contains(strings.Fields(names), name) }

func shortOption(letter byte) string {
	return map[byte]string{
		'r': "requirement", 'c': "constraint", 'e': "editable", 'i': "index-url", 'f': "find-links", 't': "target", 'C': "config-settings",
		'U': "upgrade", 'I': "ignore-installed", 'q': "quiet", 'v': "verbose",
	}[letter]
}

// longOption completes a name that has been cut short, as pip does.
func longOption(written string) string {
	known := strings.Fields(optionsWithValue + " " + installOptions + " " + otherFlags)
	if at := slices.IndexFunc(known, func(name string) bool { return strings.HasPrefix(name, written) }); at >= 0 && !slices.Contains(known, written) {
		return known[at]
	}
	return written
}

// parseOptions reads the words of a command line, or of a line in a requirements file. What is wrong with them is for pip to say.
func parseOptions(words []string) (options []option) {
	for len(words) > 0 {
		word := words[0]
		words = words[1:]
		var o option
		var given bool
		switch {
		case len(word) < 2 || word[0] != '-':
			o.value = word
		case word == "--":
			continue
		case word[1] == '-':
			o.name, o.value, given = strings.Cut(word[2:], "=")
			o.name = longOption(o.name)
		default:
			if o.name = shortOption(word[1]); o.name == "" {
				continue
			} else if given = len(word) > 2; given && among(optionsWithValue, o.name) {
				o.value = word[2:]
			} else if given {
				words = slices.Insert(slices.Clone(words), 0, "-"+word[2:])
			}
		}
		if !given && len(words) > 0 && among(optionsWithValue, o.name) {
			o.value, words = words[0], words[1:]
		}
		options = append(options, o)
	}
	return options
}

// forDownload returns the words that make `pip download` fetch what an installation with these options would.
func forDownload(options []option) (words []string) {
	for _, o := range options {
		switch {
		case among(installOptions, o.name):
		case o.name == "" || o.name == "editable":
			words = append(words, o.value)
		case o.value != "" || among(optionsWithValue, o.name):
			words = append(words, "--"+o.name+"="+o.value)
		default:
			words = append(words, "--"+o.name)
		}
	}
	return words
}
