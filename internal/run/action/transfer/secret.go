package transfer

import (
	"io"
	"os"

	"muster/internal/base/value"
	"muster/internal/base/vault"
	"muster/internal/run/action"
)

// markAfter gives the new side of a result's diffs the marks of the text that was sent, so that what is secret of it,
// and of the side that it replaces, stays out of events.
func markAfter(result *value.Dict, sent value.Str) {
	if !sent.Marks.Has(value.Secret) {
		return
	}
	for _, item := range result.List("diff").Items() {
		if diff, ok := item.(*value.Dict); !ok {
			continue
		} else if !diff.Has("after") {
			// The new side is too large or no text, and the old one is as secret.
			if diff.Has("before") {
				diff.Set("before", value.String(diff.Text("before")).Marked(value.Unsafe|value.Secret))
			}
		} else if after := diff.Text("after"); after == sent.S {
			diff.Set("after", sent)
		} else if diff.Dict("after") == nil {
			diff.Set("after", value.String(after).Marked(sent.Marks&value.Secret))
		}
	}
}

// wholly stands for content of which all is secret.
var wholly = value.Str{Marks: value.Secret}

// keepingSecrets wraps the action of copy, and does markAfter for its `content` or its vaulted file.
func keepingSecrets(t *action.Task, copyFile func() (*value.Dict, error)) (*value.Dict, error) {
	content, _ := t.Args.Get("content")
	src := t.Args.Text("src")
	result, err := copyFile()
	if result.List("diff").Len() == 0 {
		return result, err
	}
	if text, ok := content.(value.Str); ok {
		markAfter(result, text)
	} else if content != nil {
		markAfter(result, asSent(content))
	} else if path, err := t.FindFile("files", src); err == nil && isVaulted(path) {
		markAfter(result, wholly)
	}
	return result, err
}

// asSent has the secret marks of any string in data.
func asSent(data value.Value) (sent value.Str) {
	value.MapStrings(data, func(s value.Str) value.Str {
		sent.Marks |= s.Marks & value.Secret
		return s
	})
	return sent
}

func isVaulted(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 32))
	return vault.IsEncrypted(start)
}
