package fileops

import (
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
)

const permBits = 0o7777

// FormatMode writes permission bits as results show them.
func FormatMode(perm uint32) string { return fmt.Sprintf("0%03o", perm) }

// ResolveMode returns the permission bits that a `mode` option asks of a file that has the bits current.
// The option is a number, octal text, or symbolic text such as "u=rwX,go-w".
func ResolveMode(mode value.Value, current uint32, isDir bool) (uint32, error) {
	if number, ok := mode.(value.Int); ok && number >= 0 {
		return uint32(number) & permBits, nil
	}
	text := value.Text(mode)
	digits := strings.TrimPrefix(strings.ToLower(strings.TrimPrefix(strings.TrimSpace(text), "+")), "0o")
	if number, err := strconv.ParseUint(digits, 8, 32); err == nil {
		return uint32(number) & permBits, nil
	}
	for clause := range strings.SplitSeq(text, ",") {
		var ok bool
		if current, ok = applyClause(clause, current, isDir); !ok {
			return 0, fmt.Errorf("bad symbolic permission for mode: %s", clause)
		}
	}
	return current, nil
}

// class is the owner, the group or the others.
type class struct {
	shift   int
	special byte   // the letter of the class's special bit
	bit     uint32 // and its value
}

func classNamed(letter byte) (class, bool) {
	switch letter {
	case 'u':
		return class{6, 's', unix.S_ISUID}, true
	case 'g':
		return class{3, 's', unix.S_ISGID}, true
	case 'o':
		return class{0, 't', unix.S_ISVTX}, true
	}
	return class{}, false
}

// applyClause applies one clause, such as "ug+rw-x".
func applyClause(clause string, perm uint32, isDir bool) (uint32, bool) {
	who, actions := cutAtOperator(clause)
	allowed := uint32(permBits)
	if who == "" {
		allowed &^= Umask()
	}
	if who == "" || who == "a" {
		who = "ugo"
	}
	if strings.Trim(who, "ugo") != "" {
		return 0, false
	}
	for actions != "" {
		operator := actions[0]
		var letters string
		if letters, actions = cutAtOperator(actions[1:]); strings.Trim(letters, "rwxXstugo") != "" {
			return 0, false
		}
		for _, name := range []byte(who) {
			c, _ := classNamed(name)
			switch bits := c.bits(letters, perm, allowed, isDir); operator {
			case '+':
				perm |= bits
			case '-':
				perm &^= bits
			default:
				perm = perm&^(7<<c.shift|c.bit) | bits
			}
		}
	}
	return perm, true
}

func cutAtOperator(text string) (before, rest string) {
	if i := strings.IndexAny(text, "+-="); i >= 0 {
		return text[:i], text[i:]
	}
	return text, ""
}

// bits returns what permission letters mean for this class of a file whose bits are perm.
func (c class) bits(letters string, perm, allowed uint32, isDir bool) (bits uint32) {
	for _, letter := range []byte(letters) {
		if source, copies := classNamed(letter); copies {
			bits |= perm >> source.shift & 7 << c.shift
		} else if i := strings.IndexByte("xwr", letter); i >= 0 {
			bits |= 1 << (i + c.shift) & allowed
		} else if letter == 'X' && (isDir || perm&0o111 != 0) {
			bits |= 1 << c.shift
		} else if letter == c.special {
			bits |= c.bit
		}
	}
	return bits
}

// swapUmask learns the umask by setting it for an instant, to a value that is safe for a concurrent call.
func swapUmask() uint32 {
	mask := unix.Umask(0o077)
	unix.Umask(mask)
	return uint32(mask)
}
