package filter

import (
	"errors"
	"math/big"

	"muster/internal/base/value"
	"muster/internal/py"
	"muster/internal/py/pyrandom"
	"muster/internal/template/jinja"
)

func random(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var (
		start, step int
		seed        value.Value
	)
	if err := args.Bind("start?", &start, "step?", &step, "seed?", &seed); err != nil {
		return nil, err
	}
	source, err := pyrandom.New(seed)
	if err != nil {
		return nil, err
	}
	if end, ok := py.AsBig(in); ok {
		if step == 0 {
			step = 1
		}
		return randomInRange(source, big.NewInt(int64(start)), end, big.NewInt(int64(step)))
	}
	switch list, err := py.AsList(in); {
	case err != nil:
		return nil, errors.New("random can only be used on sequences and integers")
	case start != 0 || step != 0:
		return nil, errors.New("start and step can only be used with integer values")
	case list.Len() == 0:
		return nil, errors.New("Cannot choose from an empty sequence")
	default:
		return list.At(source.Below(list.Len())), nil
	}
}

func randomInRange(source pyrandom.Random, start, end, step *big.Int) (value.Value, error) {
	count := new(big.Int).Sub(end, start)
	count.Add(count, step).Sub(count, big.NewInt(int64(step.Sign()))).Quo(count, step)
	if count.Sign() <= 0 {
		return nil, errors.New("empty range for randrange()")
	}
	n := source.BelowBig(count)
	return value.Integer(n.Mul(n, step).Add(n, start)), nil
}

func shuffle(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var seed value.Value
	if err := args.Bind("seed?", &seed); err != nil {
		return nil, err
	} else if !value.Truthy(seed) {
		seed = value.None
	}
	// What cannot be shuffled comes back as it is.
	list, err := py.AsList(in)
	if err != nil {
		return in, nil
	}
	shuffled := list.Copy().Items()
	if source, err := pyrandom.New(seed); err == nil {
		source.Shuffle(shuffled)
	}
	return value.NewList(shuffled...), nil
}
