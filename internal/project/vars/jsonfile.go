package vars

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"muster/internal/base/diskcache"
	"muster/internal/base/value"
)

// JSONFile is the jsonfile fact cache, in the format of the profile's Ansible so that both can share a folder.
type JSONFile struct {
	Dir, Prefix string
	// Timeout is how long facts stay valid; zero is for ever.
	Timeout time.Duration
	// Plain is the format before ansible-core 2.19.
	Plain bool
}

const (
	schemaPrefix = "s1_"
	payloadKey   = "__payload__"
)

func (c JSONFile) path(host string) (string, error) {
	if strings.ContainsRune(host, '/') || host == ".." {
		return "", fmt.Errorf("%q cannot be a file's name", host)
	}
	if !c.Plain {
		host = schemaPrefix + host
	}
	return filepath.Join(c.Dir, c.Prefix+host), nil
}

// Load implements FactCache.
func (c JSONFile) Load(host string) (*value.Dict, error) {
	path, err := c.path(host)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) || err == nil && c.Timeout > 0 && time.Since(info.ModTime()) > c.Timeout {
		return nil, nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := value.ParseJSON(string(data))
	if wrapper, _ := parsed.(*value.Dict); wrapper.Has(payloadKey) {
		parsed, err = value.ParseJSON(wrapper.Text(payloadKey))
	}
	facts, ok := untagged(parsed).(*value.Dict)
	if err != nil || !ok {
		return nil, fmt.Errorf("%s does not hold facts as JSON, and will be replaced when they are next gathered", path)
	}
	return facts, nil
}

// untagged unwraps the values that Ansible stores together with their origin.
func untagged(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		items := make([]value.Value, v.Len())
		for i := range items {
			items[i] = untagged(v.At(i))
		}
		return value.NewList(items...)
	case *value.Dict:
		if inner, ok := v.Get("value"); ok && v.Has("__ansible_type") {
			return untagged(inner)
		}
		out := value.NewDictSize(v.Len())
		for key, item := range v.All() {
			out.SetKey(key, untagged(item))
		}
		return out
	}
	return v
}

// Save implements FactCache.
func (c JSONFile) Save(host string, facts *value.Dict) error {
	path, err := c.path(host)
	if err != nil {
		return err
	}
	if !c.Plain {
		payload, err := value.JSON(facts, value.JSONOptions{ASCII: true})
		if err != nil {
			return err
		}
		facts = value.NewDict().Set(payloadKey, value.String(payload))
	}
	text, err := value.JSON(facts, value.JSONOptions{ASCII: true, SortKeys: true})
	if err != nil {
		return err
	}
	return diskcache.WriteFile(path, []byte(text))
}

// Delete implements FactCache.
func (c JSONFile) Delete(host string) error {
	path, err := c.path(host)
	if err == nil {
		err = os.Remove(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
