package keyword

import (
	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

// Holds evaluates conditions in order. It returns the first that is false, or else any result that is not known.
func Holds(eval *jinja.Evaluator, conditions []value.Value) (ok bool, culprit value.Value, err error) {
	for _, condition := range conditions {
		result, err := eval.Condition(condition)
		if err != nil || !value.Truthy(result) {
			return false, condition, err
		}
		if unknown, ok := result.(value.Unknown); ok {
			culprit = unknown.With(nil)
		}
	}
	return true, culprit, nil
}
