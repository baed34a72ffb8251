// Package catalog lists the native actions.
package catalog

import "muster/internal/action"

// Actions returns the native actions by full name. A module that needs no help from the controller has none.
func Actions() map[string]action.Action {
	return map[string]action.Action{}
}
