package provider

import (
	"context"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	tfdiag "github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"muster/internal/base/diag"
)

// texts leaves out what is null or not yet known.
func texts(list types.List) (all []string) {
	for _, element := range list.Elements() {
		if text := element.(types.String).ValueString(); text != "" {
			all = append(all, text)
		}
	}
	return all
}

// listOf is null for nil.
func listOf(all []string) types.List {
	if all == nil {
		return types.ListNull(types.StringType)
	}
	elements := make([]attr.Value, len(all))
	for i, text := range all {
		elements[i] = types.StringValue(text)
	}
	return types.ListValueMust(types.StringType, elements)
}

// optional is null for "".
func optional(text string) types.String {
	if text == "" {
		return types.StringNull()
	}
	return types.StringValue(text)
}

// known reports whether the values are known through and through.
func known(ctx context.Context, values ...attr.Value) bool {
	return !slices.ContainsFunc(values, func(v attr.Value) bool {
		raw, err := v.ToTerraformValue(ctx)
		return err != nil || !raw.IsFullyKnown()
	})
}

// spelled keeps the user's spelling of a value for as long as it means the same.
func spelled[T comparable](written types.String, actual string, parse func(string) (T, error)) types.String {
	meant, err := parse(written.ValueString())
	if found, _ := parse(actual); err == nil && meant == found && !written.IsUnknown() && !written.IsNull() {
		return written
	}
	return optional(actual)
}

// validate reports what is wrong with an attribute that is set and known.
func validate(problems *tfdiag.Diagnostics, at path.Path, text types.String, check func(string) error) {
	if text.IsNull() || text.IsUnknown() {
		return
	}
	if err := check(text.ValueString()); err != nil {
		problems.AddAttributeError(at, "Invalid value", diag.Render(err))
	}
}

func parses[T any](parse func(string) (T, error)) func(string) error {
	return func(text string) error {
		_, err := parse(text)
		return err
	}
}

// failed adds the new problems, and reports whether there is now an error.
func failed(problems *tfdiag.Diagnostics, more ...tfdiag.Diagnostics) bool {
	problems.Append(slices.Concat(more...)...)
	return problems.HasError()
}
