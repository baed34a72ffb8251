package uncertain

import "muster/internal/base/value"

// guesses hold what unknown variables would be if the doubtful tasks that set them all ran, and if none did.
type guesses [2]*value.Dict

const (
	ifRun = iota
	ifSkipped
)

func (h *Host) guessed() guesses {
	if h.guesses[ifRun] == nil {
		h.guesses = guesses{value.NewDict(), value.NewDict()}
	}
	return h.guesses
}

// MaySet returns what a variable is after a task that may or may not have set it to v, and keeps both values as guesses.
func (h *Host) MaySet(name string, was Earlier, v value.Value, cause value.Unknown) value.Value {
	if was.equals(v) {
		return v
	}
	guesses := h.guessed()
	if !isUnknown(was.Raw) {
		guesses[ifSkipped].Delete(name)
		if was.Raw != nil {
			guesses[ifSkipped].Set(name, was.Raw)
		}
	}
	both := value.Common(was.Rendered, v)
	if unknown, ok := v.(value.Unknown); ok {
		return unknown.With(both)
	}
	guesses[ifRun].Set(name, v)
	return cause.With(both)
}

// Guess is for a variable that is about to be set to an unknown value. render works the value out again in a scope
// that has the guesses so far, or returns nil. Failing that, a list or a mapping is guessed to stay as it was.
func (h *Host) Guess(name string, was Earlier, scope value.Scope, render func(value.Scope) value.Value) {
	for _, guesses := range h.guessed() {
		guess := value.KnownPart(render(guessScope{scope, guesses}))
		if guess == nil {
			if guess = was.Raw; isUnknown(guess) {
				guess, _ = guesses.Get(name)
			}
			if !isCollection(guess) {
				guesses.Delete(name)
				continue
			}
		}
		guesses.Set(name, guess)
	}
}

// Guessing returns the scopes in which unknown variables have their guessed values.
func (h *Host) Guessing(scope value.Scope) []value.Scope {
	guesses := h.guessed()
	return []value.Scope{guessScope{scope, guesses[ifRun]}, guessScope{scope, guesses[ifSkipped]}}
}

type guessScope struct {
	value.Scope
	guesses *value.Dict
}

func (g guessScope) Lookup(name string) (value.Value, value.Marks, bool) {
	v, marks, found := g.Scope.Lookup(name)
	if isUnknown(v) {
		if guess, ok := g.guesses.Get(name); ok {
			return guess, marks, true
		}
	}
	return v, marks, found
}

func isUnknown(v value.Value) bool {
	_, unknown := v.(value.Unknown)
	return unknown
}

func isCollection(v value.Value) bool {
	_, isList := v.(*value.List)
	_, isDict := v.(*value.Dict)
	return isList || isDict
}
