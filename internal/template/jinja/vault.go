package jinja

import (
	"errors"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// undecryptable keeps the ciphertext for the plugins that can do without the run's passwords.
type undecryptable struct {
	vaulted value.Vaulted
	error
}

func (e *undecryptable) Unwrap() error { return e.error }

func (ev *Evaluator) decrypt(v value.Vaulted) value.Value {
	plain, err := value.Str{}, errors.New("Attempt to use undecryptable variable: no vault password was given")
	if ev.env.Decrypt != nil {
		plain, err = ev.env.Decrypt(v)
	}
	if err != nil {
		return &value.Undefined{Err: &undecryptable{v, diag.At(v.Pos, err)}, Broken: true}
	}
	plain.Marks = plain.Marks&^value.Trusted | value.Secret
	ev.note(plain.Marks)
	return plain
}

// decryptsFor reports whether to_yaml is to be given the plaintext of vault values.
func (ev *Evaluator) decryptsFor(op *operation, args Args) bool {
	behavior, _ := args.Named.Get("vault_behavior")
	return op.has(quotes) && (value.Text(behavior) == "decrypt" || !value.Truthy(behavior) && ev.env.Profile.YAMLDecrypts)
}

// undecrypted returns the inline vault value that v stands for, if it could not be decrypted.
func undecrypted(v value.Value) (value.Vaulted, bool) {
	if undefined, ok := v.(*value.Undefined); ok && undefined.Broken {
		if failure, ok := errors.AsType[*undecryptable](undefined.Err); ok {
			return failure.vaulted, true
		}
	}
	return value.Vaulted{}, false
}

// vaultForm returns the inline vault value that v stands for, decrypted or not.
func vaultForm(v value.Value) (value.Vaulted, bool) {
	switch v := v.(type) {
	case value.Vaulted:
		return v, true
	case value.Str:
		return v.Vaulted()
	}
	return undecrypted(v)
}

// unvaulter is the value.Resolver of a result that has been text, and so has lost its vault forms.
type unvaulter struct{}

func (u unvaulter) ResolveLazily(v value.Value) value.Value {
	if s, ok := v.(value.Str); ok {
		return s.Unvaulted()
	}
	return value.View(v, u)
}
