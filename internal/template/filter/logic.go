package filter

import (
	"errors"
	"fmt"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
	"muster/internal/template/jinja"
)

// typeError reports v by the name of its type, or by its own error when it is undefined.
func typeError(format string, v value.Value) error {
	if undefined, ok := v.(*value.Undefined); ok {
		return undefined.Err
	}
	return fmt.Errorf(format, v.TypeName())
}

// firstUndefined returns the error of the first undefined value, for filters that look at each item.
func firstUndefined(values []value.Value) error {
	for _, v := range values {
		if undefined, ok := v.(*value.Undefined); ok {
			return undefined.Err
		}
	}
	return nil
}

func deprecate(c *jinja.Call, format string, args ...any) {
	if !c.Profile.SilentCoercions {
		c.Warn.Report(diag.Warning{Pos: c.Pos, Msg: fmt.Sprintf(format, args...), Deprecated: true})
	}
}

func toBool(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	if err := args.Bind(); err != nil {
		return nil, err
	}
	switch in.(type) {
	case value.Bool:
		return in, nil
	case value.Str, value.Int:
		switch strings.ToLower(value.Text(in)) {
		case "yes", "on", "true", "1":
			return value.Bool(true), nil
		case "no", "off", "false", "0":
			return value.Bool(false), nil
		}
	case value.NoneType:
		if c.Profile.BoolKeepsNone {
			return in, nil
		}
	}
	result, shown := value.Bool(value.Equal(in, value.Int(1))), value.Repr(in)
	if c.Evaluator.Touched().Has(value.Secret) {
		shown = "from a secret"
	}
	deprecate(c, "The `bool` filter coerced invalid value %s (%s) to %s.", shown, in.TypeName(), value.Repr(result))
	return result, nil
}

func ternary(_ *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var ifTrue, ifFalse, ifNone value.Value
	if err := args.Bind("true_val", &ifTrue, "false_val", &ifFalse, "none_val?", &ifNone); err != nil {
		return nil, err
	}
	switch _, undefined := in.(*value.Undefined); {
	case undefined:
		return in, nil
	case value.IsNone(in) && !value.IsNone(ifNone):
		return ifNone, nil
	case value.Truthy(in):
		return ifTrue, nil
	}
	return ifFalse, nil
}

func mandatory(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	var msg value.Value
	err := args.Bind("msg?", &msg)
	undefined, ok := in.(*value.Undefined)
	if err != nil || !ok || undefined.Broken {
		return in, err
	} else if !value.IsNone(msg) {
		return nil, errors.New(value.Text(msg))
	}
	// The missing name is the last thing that the error quotes.
	name := ""
	if parts := strings.Split(undefined.Err.Error(), "'"); len(parts) >= 3 {
		name = "'" + parts[len(parts)-2] + "' "
	}
	return nil, fmt.Errorf("Mandatory variable %s%s", name, c.Profile.TemplateWording("not defined.", " not defined."))
}

func typeDebug(c *jinja.Call, in value.Value, args jinja.Args) (value.Value, error) {
	name := in.TypeName()
	switch in := in.(type) {
	case *value.Undefined:
		if !c.Profile.StringClasses {
			name = "UndefinedMarker"
		}
	case value.Vaulted:
		if c.Profile.StringClasses {
			name = "AnsibleVaultEncryptedUnicode"
		}
	case value.Str:
		if c.Profile.StringClasses && !in.Marks.Has(value.Bytes) {
			name = stringClass(in)
		}
	}
	return value.String(name), args.Bind()
}

func stringClass(s value.Str) string {
	_, vaulted := s.Vaulted()
	switch verbatim, unsafe := s.Marks.Has(value.Verbatim), s.Marks.Has(value.Unsafe); {
	case vaulted:
		return "AnsibleVaultEncryptedUnicode"
	case verbatim && unsafe:
		return "NativeJinjaUnsafeText"
	case verbatim:
		return "NativeJinjaText"
	case unsafe:
		return "AnsibleUnsafeText"
	case s.Pos().IsValid():
		return "AnsibleUnicode"
	}
	return s.TypeName()
}
