package spec

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"muster/internal/base/diag"
)

// Constraints are what a host needs to become a unit. A zero field asks for nothing.
type Constraints struct {
	Arch     string
	Cores    int
	MemoryMB int
	// Group is a group of the inventory.
	Group string
}

// Machine is what a host's facts and the inventory say about it.
type Machine struct {
	Base, Arch      string
	Cores, MemoryMB int
	Groups          []string
}

// ParseConstraints reads pairs such as "arch=arm64 cores=2 mem=4G", parted by spaces or commas.
func ParseConstraints(text string) (Constraints, error) {
	var c Constraints
	for pair := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
		if err := c.set(pair); err != nil {
			return Constraints{}, diag.Errorf(diag.Pos{}, "%q is not a constraint: %w", pair, err).
				WithHelp("Write some of arch=arm64, cores=2, mem=4G and group=web.")
		}
	}
	return c, nil
}

func (c *Constraints) set(pair string) (err error) {
	key, text, _ := strings.Cut(pair, "=")
	var repeated bool
	switch key {
	case "arch":
		repeated = c.Arch != ""
		c.Arch, err = text, checkArchitecture(text)
	case "cores":
		repeated = c.Cores != 0
		if c.Cores, err = strconv.Atoi(text); err != nil || c.Cores < 1 {
			err = errors.New("cores is a whole number from 1")
		}
	case "mem", "memory":
		repeated = c.MemoryMB != 0
		c.MemoryMB, err = parseMegabytes(text)
	case "group":
		repeated = c.Group != ""
		if c.Group = text; text == "" {
			err = errors.New("group is the name of a group in the inventory")
		}
	default:
		return fmt.Errorf("there is none named %q", key)
	}
	if repeated {
		return fmt.Errorf("%s is given twice", key)
	}
	return err
}

func parseMegabytes(text string) (int, error) {
	digits := strings.TrimRight(text, "MGTmgt")
	factor := map[string]float64{"": 1, "M": 1, "G": 1 << 10, "T": 1 << 20}[strings.ToUpper(text[len(digits):])]
	n, err := strconv.ParseFloat(digits, 64)
	if size := math.Ceil(n * factor); err == nil && size >= 1 && size <= math.MaxInt32 {
		return int(size), nil
	}
	return 0, errors.New("memory is a positive number, followed by M, G or T")
}

// Or fills what c leaves open from the defaults.
func (c Constraints) Or(defaults Constraints) Constraints {
	return Constraints{cmp.Or(c.Arch, defaults.Arch), cmp.Or(c.Cores, defaults.Cores), cmp.Or(c.MemoryMB, defaults.MemoryMB), cmp.Or(c.Group, defaults.Group)}
}

// Unmet says how a machine falls short, and is empty when it does not.
func (c Constraints) Unmet(m Machine) string {
	switch {
	case c.Group != "" && !slices.Contains(m.Groups, c.Group):
		return "is not in the group " + c.Group
	case c.Arch != "" && m.Arch != c.Arch:
		return fmt.Sprintf("is %s, not %s", m.Arch, c.Arch)
	case m.Cores < c.Cores:
		return fmt.Sprintf("has %d of %d cores", m.Cores, c.Cores)
	case m.MemoryMB < c.MemoryMB:
		return fmt.Sprintf("has %dM of %dM memory", m.MemoryMB, c.MemoryMB)
	}
	return ""
}

func (c Constraints) String() string {
	var pairs []string
	if c.Arch != "" {
		pairs = append(pairs, "arch="+c.Arch)
	}
	if c.Cores != 0 {
		pairs = append(pairs, fmt.Sprintf("cores=%d", c.Cores))
	}
	if c.MemoryMB != 0 {
		pairs = append(pairs, fmt.Sprintf("mem=%dM", c.MemoryMB))
	}
	if c.Group != "" {
		pairs = append(pairs, "group="+c.Group)
	}
	return strings.Join(pairs, " ")
}
