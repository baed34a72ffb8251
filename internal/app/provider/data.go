package provider

import (
	"context"
	"maps"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
	"golang.org/x/text/unicode/norm"

	"muster/internal/base/value"
)

// numberBits is the precision at which Terraform reads a number, so that 0.1 equals its 0.1.
const numberBits = 512

// dataOf returns an attribute as muster's data, whose texts are never templates. What is not yet known is a value.Unknown.
func dataOf(ctx context.Context, attribute attr.Value) value.Value {
	raw, err := attribute.ToTerraformValue(ctx)
	if err != nil {
		return value.Unknown{}
	}
	return rawData(raw)
}

// variablesOf returns an object as muster's data, or nil for anything else.
func variablesOf(ctx context.Context, variables types.Dynamic) *value.Dict {
	dict, _ := dataOf(ctx, variables).(*value.Dict)
	return dict
}

func rawData(v tftypes.Value) value.Value {
	switch {
	case !v.IsKnown():
		return value.Unknown{}
	case v.IsNull():
		return value.None
	case v.Type().Is(tftypes.String):
		return value.String(as[string](v)).Marked(value.Unsafe)
	case v.Type().Is(tftypes.Bool):
		return value.Bool(as[bool](v))
	case v.Type().Is(tftypes.Number):
		number := as[big.Float](v)
		if number.IsInt() {
			whole, _ := number.Int(nil)
			return value.Integer(whole)
		}
		nearest, _ := number.Float64()
		return value.Float(nearest)
	case isMapping(v):
		fields, dict := as[map[string]tftypes.Value](v), value.NewDict()
		for _, key := range slices.Sorted(maps.Keys(fields)) {
			dict.Set(key, rawData(fields[key]))
		}
		return dict
	}
	list := value.NewList()
	for _, item := range as[[]tftypes.Value](v) {
		list.Append(rawData(item))
	}
	return list
}

func isMapping(v tftypes.Value) bool {
	return v.Type().Is(tftypes.Object{}) || v.Type().Is(tftypes.Map{})
}

// as takes a known value whose type the caller has looked at.
func as[T any](v tftypes.Value) (result T) {
	_ = v.As(&result)
	return result
}

func isUnknown(v value.Value) bool {
	_, unknown := v.(value.Unknown)
	return unknown
}

// attributeOf returns data as objects and tuples. What Terraform has no type for, such as a date, becomes text.
func attributeOf(ctx context.Context, data value.Value) attr.Value {
	switch v := data.(type) {
	case value.NoneType:
		return types.StringNull()
	case value.Bool:
		return types.BoolValue(bool(v))
	case value.Int, value.BigInt, value.Float:
		float, _ := v.(value.Float)
		if number, _, err := big.ParseFloat(value.Text(v), 10, numberBits, big.ToNearestEven); err == nil && !math.IsInf(float64(float), 0) {
			return types.NumberValue(number)
		}
	case *value.List:
		shapes, items := make([]attr.Type, v.Len()), make([]attr.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = attributeOf(ctx, item)
			shapes[i] = items[i].Type(ctx)
		}
		return types.TupleValueMust(shapes, items)
	case *value.Dict:
		shapes, fields := map[string]attr.Type{}, map[string]attr.Value{}
		for key, item := range v.All() {
			name, field := validText(key), attributeOf(ctx, item)
			shapes[name], fields[name] = field.Type(ctx), field
		}
		return types.ObjectValueMust(shapes, fields)
	}
	return types.StringValue(validText(data))
}

// validText returns text as Terraform holds it.
func validText(v value.Value) string {
	return norm.NFC.String(strings.ToValidUTF8(value.Text(v), "\uFFFD"))
}
