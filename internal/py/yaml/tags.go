package yaml

import (
	"encoding/base64"
	"strconv"
	"strings"

	"muster/internal/base/diag"
	"muster/internal/base/value"
)

const standardTags = "tag:yaml.org,2002:"

// tagName expands a tag's handle, and spells the standard ones with `!!`.
func (p *parser) tagName(text string) string {
	if text == "" || text == "!" {
		return text
	}
	if inner, verbatim := strings.CutPrefix(text, "!<"); verbatim {
		text = strings.TrimSuffix(inner, ">")
	} else if handle := text[:strings.IndexByte(text[1:], '!')+2]; p.handles[handle] != "" {
		text = p.handles[handle] + text[len(handle):]
	}
	if name, standard := strings.CutPrefix(text, standardTags); standard {
		return "!!" + name
	}
	return text
}

func (p *parser) scalar(t token, tagName string, pos diag.Pos) (value.Value, error) {
	text := t.text
	switch {
	case tagName == "!vault" || tagName == "!vault-encrypted":
		return value.Vaulted{Ciphertext: text, Pos: pos}, nil
	case tagName == "" && t.kind == plainScalar || tagName == "!" || tagName == "!unsafe" && !p.Profile.UnsafeIsText:
		v, err := resolve(text)
		if err != nil {
			return nil, syntaxError(pos, "%w", err).WithHelp("Put it in quotes to keep it as text.")
		}
		if v != nil {
			return v, nil
		}
	case tagName == "!!binary":
		data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			return nil, syntaxError(pos, "failed to decode base64 data")
		}
		return value.Str{S: string(data), Marks: p.marks &^ value.Trusted}, nil
	case tagName != "" && tagName != "!unsafe" && tagName != "!!str" && tagName != "!!python/unicode":
		return typedScalar(text, tagName, pos)
	}
	s := value.Written(text, pos)
	s.Marks = p.marks
	return s, nil
}

func typedScalar(text, tagName string, pos diag.Pos) (value.Value, error) {
	var v value.Value
	switch tagName {
	case "!!null":
		v = value.None
	case "!!bool":
		if truth, ok := resolveWord(strings.ToLower(text)).(value.Bool); ok {
			v = truth
		}
	case "!!int":
		v, _ = parseInt(text)
	case "!!float":
		if f, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64); err == nil {
			v = value.Float(f)
		} else if isFloat(text) {
			v = parseFloat(text)
		}
	case "!!timestamp":
		v, _ = parseTime(text, true)
	default:
		return nil, unknownTag(tagName, pos)
	}
	if v == nil {
		return nil, syntaxError(pos, "this is not a valid %s", tagName)
	}
	return v, nil
}

func unknownTag(tagName string, pos diag.Pos) error {
	return syntaxError(pos, "could not determine a constructor for the tag '%s'", tagName).WithHelp("Text that starts with ! needs quotes.")
}

func tagCollection(v value.Value, tagName string, pos diag.Pos) (value.Value, error) {
	dict, isDict := v.(*value.Dict)
	switch {
	case tagName == "" || tagName == "!" || tagName == "!unsafe",
		isDict && (tagName == "!!map" || tagName == "!!python/dict"),
		!isDict && tagName == "!!seq":
		return v, nil
	case isDict && tagName == "!!set":
		return value.NewList(dict.Keys()...), nil
	case !isDict && (tagName == "!!omap" || tagName == "!!pairs"):
		pairs := &value.List{Pos: pos}
		for _, item := range v.(*value.List).Items() {
			pair, _ := item.(*value.Dict)
			if pair.Len() != 1 {
				return nil, syntaxError(pos, "each item of %s must be a mapping with one key", tagName)
			}
			for key, v := range pair.All() {
				pairs.Append(value.NewTuple(key, v))
			}
		}
		return pairs, nil
	case tagName == "!vault":
		return nil, syntaxError(pos, "the '!vault' tag requires a string value")
	}
	return nil, unknownTag(tagName, pos)
}
