package yaml

import (
	"errors"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

// LoadJSON reads src as JSON alone, where {"__ansible_vault": ...} and {"__ansible_unsafe": ...} stand for YAML's tags.
func LoadJSON(src *diag.Source, options Options) (value.Value, error) {
	if text, marked := strings.CutPrefix(src.Text, "\ufeff"); marked {
		src = &diag.Source{Path: src.Path, Text: text, Secret: src.Secret}
	}
	v, err := value.ParseJSONSource(src, options.marks(src))
	if syntax, ok := errors.AsType[*value.JSONError](err); ok {
		return nil, diag.Errorf(diag.Pos{Src: src, Line: int32(syntax.Line), Col: int32(syntax.Col)}, "JSON parsing failed: %w", err)
	}
	if strings.Contains(src.Text, `"__ansible_`) {
		v = untag(v)
	}
	return v, err
}

func untag(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i, item := range v.Items() {
			items[i] = untag(item)
		}
		v.Replace(items)
	case *value.Dict:
		if unsafe, ok := v.Get("__ansible_unsafe"); ok {
			return value.Mark(unsafe, value.Unsafe)
		}
		if v.Has("__ansible_vault") {
			return value.Vaulted{Ciphertext: v.Text("__ansible_vault"), Pos: v.Pos}
		}
		for key, item := range v.All() {
			v.SetKey(key, untag(item))
		}
	}
	return v
}
