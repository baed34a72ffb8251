package artifacts

import (
	"strings"

	"muster/internal/artifact/web"
	"muster/internal/base/credential"
	"muster/internal/base/value"
	"muster/internal/host/module"
)

// shortestSecret keeps a vault's "1" or "eu" from hiding every address that has those letters.
const shortestSecret = 4

// Secrets are the parts of a task's references that are secret by their origin, however plain they look.
type Secrets []string

// SecretsOf reads the options that name what a task fetches.
func SecretsOf(traits module.Traits, args *value.Dict) (secrets Secrets) {
	var names []string
	for _, option := range traits.OptionsThat(module.Names) {
		names = append(names, option.Spellings()...)
	}
	for _, name := range append(names, "checksum", "checksums_url") {
		v, _ := args.Get(name)
		secrets = secrets.With(v)
	}
	return secrets
}

// With adds the secret parts of a text, or of a list of them.
func (s Secrets) With(v value.Value) Secrets {
	switch v := v.(type) {
	case *value.List:
		for _, item := range v.Items() {
			s = s.With(item)
		}
	case value.Str:
		for _, span := range v.SecretSpans() {
			secret := v.S[span.Start:span.End]
			// An address is shown and stored without its login, and its query is masked apart.
			address, _, _ := strings.Cut(web.Reference(secret), "?")
			for _, form := range []string{secret, address} {
				if len(form) >= shortestSecret {
					s = append(s, form)
				}
			}
		}
	}
	return s
}

// After returns a mask that does what another does, and then removes these secrets.
func (s Secrets) After(mask func(string) string) func(string) string {
	return func(text string) string {
		text = mask(text)
		for _, secret := range s {
			// A reference may be only a part of the secret, as the URL in a command line is.
			if len(text) >= shortestSecret && strings.Contains(secret, text) {
				return credential.Mask
			}
			text = strings.ReplaceAll(text, secret, credential.Mask)
		}
		return text
	}
}
