package filter

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

const (
	shortestSecret = 4
	secretPadding  = " \t\r\n"
)

func registerSecret(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	action := "error"
	if err := args.Bind("validation_action?", &action); err != nil {
		return nil, err
	}
	secret, isText := value.AsString(in)
	problem := "Secret must be a string"
	if secret = strings.Trim(secret, secretPadding); isText {
		problem = fmt.Sprintf("Secret must be at least %d characters long after trimming whitespace", shortestSecret)
	}
	switch secrets := c.Evaluator.Secrets(); {
	case utf8.RuneCountInString(secret) >= shortestSecret:
		if secrets != nil {
			secrets.AddSecret(secret)
		}
	case action == "error":
		return nil, errors.New(problem)
	case action == "warn":
		c.Warn.Warnf(c.Pos, "%s", problem)
	}
	return in, nil
}

func maskSecrets(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	placeholder := "$REDACTED$"
	masked, err := text(in, args, "mask_placeholder?", &placeholder)
	if secrets := c.Evaluator.Secrets(); secrets != nil {
		masked = secrets.ReplaceSecrets(masked, placeholder)
	}
	return value.String(masked), err
}

// withVaultBehavior deals with the vault values in what to_yaml is to write. For "decrypt" the evaluator has left none.
func withVaultBehavior(in value.Value, behavior string) (value.Value, error) {
	switch behavior {
	case "", "decrypt", "keep_encrypted":
		return in, nil
	case "redact", "fail":
	default:
		return nil, errors.New("The vault parameter must be one of decrypt, keep_encrypted, redact, fail")
	}
	redacted := &redactor{}
	// Copying it reads every element.
	out := value.Mark(redacted.ResolveLazily(in), 0)
	if redacted.met && behavior == "fail" {
		return nil, errors.New("Attempted to dump a vaulted value")
	}
	return out, nil
}

// redactor is a value.Resolver that replaces vault values, and notes whether it met any.
type redactor struct{ met bool }

func (r *redactor) ResolveLazily(v value.Value) value.Value {
	if _, isVaulted := v.(value.Vaulted); isVaulted {
		r.met = true
		return value.String("<redacted>")
	}
	return value.View(v, r)
}
