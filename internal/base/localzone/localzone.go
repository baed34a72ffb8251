// Package localzone finds the time zone that a new process would have. Go reads its own once, and knows no POSIX rules in TZ.
package localzone

import (
	"cmp"
	"encoding/binary"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
	"unicode"
)

// Of returns the zone of a process with the given environment.
func Of(lookupEnv func(string) (string, bool)) *time.Location {
	name, set := lookupEnv("TZ")
	if set && name == "" {
		return time.UTC
	}
	name = strings.TrimPrefix(name, ":")
	path := cmp.Or(name, "/etc/localtime")
	if !filepath.IsAbs(path) {
		dir, _ := lookupEnv("TZDIR")
		path = filepath.Join(cmp.Or(dir, "/usr/share/zoneinfo"), name)
	}
	if zone, err := fromFile(path); err == nil {
		return zone
	}
	return fromRule(name)
}

// maxFile is far more than any zone takes. TZ may name any file.
const maxFile = 1 << 20

func fromFile(path string) (*time.Location, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxFile))
	if err != nil {
		return nil, err
	}
	return time.LoadLocationFromTZData("Local", data)
}

// fromRule reads a rule such as CET-1CEST,M3.5.0,M10.5.0/3. Go knows that syntax only at the end of a zone file,
// so the rule is put in one. As in glibc, what is no rule is UTC under the name that it starts with.
func fromRule(rule string) *time.Location {
	name := rule[:len(rule)-len(strings.TrimLeftFunc(rule, unicode.IsLetter))]
	if len(name) < 3 || len(name) > 255 {
		name = "UTC"
	}
	block := append([]byte("TZif2"), make([]byte, 15+4*4)...)
	block = binary.BigEndian.AppendUint32(block, 1)
	block = binary.BigEndian.AppendUint32(block, uint32(len(name)+1))
	block = append(block, "\x00\x00\x00\x00\x00\x00"+name+"\x00"...)
	zone, err := time.LoadLocationFromTZData("Local", []byte(string(block)+string(block)+"\n"+rule+"\n"))
	if err != nil {
		return time.UTC
	}
	return zone
}
