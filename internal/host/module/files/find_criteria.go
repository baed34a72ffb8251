package files

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pyregex"
)

// criteria are find's options, parsed.
type criteria struct {
	findArgs
	o         *fileops.Ops
	age, size bound
	now       float64
	mode      module.Opt[uint32]
	codec     fileops.Codec
}

// bound is a least amount or, when negative, a greatest one. Zero admits everything that is not in the future.
type bound struct {
	amount float64
	set    bool
}

func (b bound) admits(amount float64) bool {
	return !b.set || b.amount >= 0 && amount >= b.amount || b.amount < 0 && amount <= -b.amount
}

func parseBound(name string, option module.Opt[string], units map[string]float64) (bound, error) {
	if !option.Set {
		return bound{}, nil
	}
	text := strings.ToLower(option.Value)
	digits := strings.TrimRight(text, "bdghkmstw")
	number, err := strconv.ParseInt(digits, 10, 64)
	unit, known := units[text[len(digits):]]
	if err != nil || !known {
		return bound{}, module.Failf("failed to process %s", name).Set(name, option.Value)
	}
	return bound{float64(number) * unit, true}, nil
}

func newCriteria(o *fileops.Ops, a findArgs) (c *criteria, err error) {
	c = &criteria{findArgs: a, o: o, now: float64(time.Now().UnixNano()) / 1e9}
	if a.Mode != nil && value.Truthy(a.Mode) {
		if _, ok := a.Mode.(value.Str); !ok {
			return nil, fmt.Errorf("argument 'mode' is not a string and conversion is not allowed, value is of type %s", a.Mode.TypeName())
		}
		mode, err := fileops.ResolveMode(a.Mode, 0, false)
		if err != nil {
			return nil, err
		}
		c.mode = module.Some(mode)
	}
	if c.age, err = parseBound("age", a.Age, map[string]float64{"": 1, "s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}); err != nil {
		return nil, err
	}
	if c.size, err = parseBound("size", a.Size, map[string]float64{"": 1, "b": 1, "k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40}); err != nil {
		return nil, err
	}
	if a.Contains.Set {
		c.codec, err = fileops.CodecNamed(cmp.Or(a.Encoding, "utf-8"))
	}
	return c, err
}

// admitsEntry applies the criteria that need no system call.
func (c *criteria) admitsEntry(entry fs.DirEntry) (bool, error) {
	name, kind := entry.Name(), entry.Type()
	if !c.Hidden && strings.HasPrefix(name, ".") || c.FileType == "file" && !kind.IsRegular() ||
		c.FileType == "directory" && !kind.IsDir() || c.FileType == "link" && kind != fs.ModeSymlink {
		return false, nil
	}
	if len(c.Patterns) > 0 {
		if ok, err := c.matchesAny(c.Patterns, name); !ok || err != nil {
			return false, err
		}
	}
	excluded, err := c.matchesAny(c.Excludes, name)
	return !excluded, err
}

func (c *criteria) matchesAny(patterns []string, name string) (bool, error) {
	for _, pattern := range patterns {
		if !c.UseRegex {
			if pyregex.Fnmatch(pattern, name) {
				return true, nil
			}
			continue
		}
		re, err := pyregex.Compile(pattern, 0)
		if err != nil {
			return false, err
		}
		if match, err := re.Match(name); match != nil || err != nil {
			return match != nil, err
		}
	}
	return false, nil
}

func (c *criteria) admitsFile(path string, info *fileops.Info) (bool, error) {
	age := c.now - fileops.Seconds(c.stampOf(info))
	if c.age.set && (c.AgeStamp == "atime" || c.age.admits(age) != c.age.admits(age+module.AheadMargin.Seconds())) {
		if err := c.o.NotAhead("depends on the time"); err != nil {
			return false, err
		}
	}
	if !c.age.admits(age) || info.IsRegular() && !c.size.admits(float64(info.Size)) {
		return false, nil
	}
	if mode, ok := c.mode.Get(); ok && (c.ExactMode && info.Perm() != mode || !c.ExactMode && info.Perm()&mode == 0) {
		return false, nil
	}
	if c.Contains.Set && c.FileType == "file" {
		return c.contains(path)
	}
	return true, nil
}

func (c *criteria) stampOf(info *fileops.Info) unix.Timespec {
	switch c.AgeStamp {
	case "atime":
		return info.Atim
	case "ctime":
		return info.Ctim
	}
	return info.Mtim
}

// contains searches a file's text. One that cannot be read contains nothing.
func (c *criteria) contains(path string) (bool, error) {
	re, err := c.Contains.Value.Compile(0)
	if err != nil {
		return false, err
	}
	file, err := c.o.OpenFile(path)
	if err != nil {
		return false, nil
	}
	defer file.Close()
	reader := bufio.NewReader(file)
	next, test := func() ([]byte, error) { return reader.ReadBytes('\n') }, re.Match
	if c.WholeFile {
		next, test = func() ([]byte, error) { return io.ReadAll(reader) }, re.Search
	}
	for {
		chunk, _ := next()
		if len(chunk) == 0 {
			return false, nil
		}
		if !c.codec.Valid(chunk) {
			return false, fmt.Errorf("Failed to read the file %s due to an encoding error. current encoding: %s", path,
				cmp.Or(c.Encoding, `None (default determined by the Python built-in function "open")`))
		}
		if match, err := test(fileops.UnixNewlines(c.codec.Decode(chunk))); match != nil || err != nil {
			return match != nil, err
		}
	}
}
