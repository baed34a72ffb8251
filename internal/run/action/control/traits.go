package control

import (
	"muster/internal/host/module"
	"muster/internal/run/action"
)

// harmless returns the traits of an action that changes nothing on any machine.
func harmless(purpose action.Purpose) action.Traits {
	return action.Traits{Traits: module.Traits{Effect: module.OnlyReads}, Purpose: purpose}
}
