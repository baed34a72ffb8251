package inventory

import (
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode"
)

const (
	maxHosts     = 1_000_000
	maxExpansion = 100_000
	maxRanges    = 16
)

var rangeForm = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)\[([a-z]:[a-z]|[0-9a-f]+:[0-9a-f]+)(:[0-9]+)?\]`)
})

// splitAddress takes the port off a host name or IP address, which may hold ranges. Other text comes back whole.
func splitAddress(address string) (host string, port int, valid bool) {
	if colon := strings.LastIndexByte(address, ':'); colon > 0 {
		if number, err := strconv.ParseUint(address[colon+1:], 10, 31); err == nil {
			host = address[:colon]
			if inner, ok := strings.CutPrefix(host, "["); ok && strings.HasSuffix(inner, "]") && isAddress(inner[:len(inner)-1]) {
				return inner[:len(inner)-1], int(number), true
			}
			if isAddress(host) && !strings.Contains(withoutRanges(host), ":") {
				return host, int(number), true
			}
		}
	}
	return address, 0, isAddress(address)
}

func withoutRanges(host string) string {
	if !strings.Contains(host, "[") {
		return host
	}
	return rangeForm().ReplaceAllString(host, "1")
}

func isAddress(host string) bool {
	if host = withoutRanges(host); strings.Contains(host, ":") {
		ip, err := netip.ParseAddr(host)
		return err == nil && ip.Zone() == ""
	}
	for label := range strings.SplitSeq(host, ".") {
		if label == "" || label[0] == '-' || strings.TrimRight(label, "-_") != label ||
			strings.ContainsFunc(label, func(r rune) bool { return r != '-' && r != '_' && !unicode.IsLetter(r) && !unicode.IsNumber(r) }) {
			return false
		}
	}
	return true
}

// expandRanges returns the names that web[01:20] or db-[a:f:2] stands for.
func expandRanges(pattern string) ([]string, error) {
	if strings.Count(pattern, "[") > maxRanges {
		return nil, fmt.Errorf("a host name may hold at most %d ranges", maxRanges)
	}
	head, rest, found := strings.Cut(pattern, "[")
	if !found {
		return []string{pattern}, nil
	}
	bounds, tail, closed := strings.Cut(rest, "]")
	if !closed {
		return nil, errors.New("host range has no closing bracket")
	}
	items, err := rangeItems(bounds)
	if err != nil {
		return nil, err
	}
	tails, err := expandRanges(tail)
	if err != nil {
		return nil, err
	}
	if len(items)*len(tails) > maxExpansion {
		return nil, errTooMany
	}
	names := make([]string, 0, len(items)*len(tails))
	for _, item := range items {
		for _, tail := range tails {
			names = append(names, head+item+tail)
		}
	}
	return names, nil
}

// malformedRange says what a range must do. A list of hosts forgives these faults, and a file does not.
type malformedRange string

func (m malformedRange) Error() string { return "host range must " + string(m) }

var errTooMany = fmt.Errorf("this expands to more than %d hosts", maxExpansion)

func rangeItems(bounds string) (items []string, err error) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	parts := append(strings.Split(bounds, ":"), "1")
	if len(parts) != 3 && len(parts) != 4 {
		return nil, malformedRange("be begin:end or begin:end:step")
	}
	begin, end := parts[0], parts[1]
	step, err := strconv.ParseInt(parts[2], 10, 32)
	switch {
	case err != nil || step < 1:
		return nil, errors.New("host range must have a step of 1 or more")
	case end == "":
		return nil, malformedRange("specify end value")
	}
	if first, last := strings.Index(letters, begin), strings.Index(letters, end); len(begin) == 1 && first >= 0 && last >= 0 {
		if first > last {
			return nil, malformedRange("have begin <= end")
		}
		for i := first; i <= last; i += int(step) {
			items = append(items, letters[i:i+1])
		}
		return items, nil
	}
	return numberItems(begin, end, uint64(step))
}

func numberItems(begin, end string, step uint64) (items []string, err error) {
	width := 0
	if len(begin) > 1 && begin[0] == '0' {
		if width = len(begin); len(end) != width {
			return nil, malformedRange("specify equal-length begin and end formats")
		}
	}
	first, beginErr := strconv.ParseUint("0"+begin, 10, 63)
	last, endErr := strconv.ParseUint(end, 10, 63)
	switch {
	case errors.Is(endErr, strconv.ErrRange) || last > first && (last-first)/step >= maxExpansion:
		return nil, errTooMany
	case beginErr != nil || endErr != nil:
		return nil, errors.New("host range must run between two numbers or two letters")
	}
	for n := first; n <= last; n += step {
		items = append(items, fmt.Sprintf("%0*d", width, n))
	}
	return items, nil
}
