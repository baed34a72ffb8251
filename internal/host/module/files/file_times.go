package files

import (
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
)

// stamp is a wanted timestamp. The zero stamp keeps the file's own.
type stamp struct {
	now bool
	at  time.Time
}

type times struct{ access, modification stamp }

func parseTimes(h *module.Host, a fileArgs, state fileops.State) (t times, err error) {
	fallback := "preserve"
	if state == touch {
		fallback = "now"
	}
	if t.modification, err = parseStamp(h, a.MTime.Or(fallback), a.MTimeFormat); err != nil {
		return t, err
	}
	t.access, err = parseStamp(h, a.ATime.Or(fallback), a.ATimeFormat)
	return t, err
}

func parseStamp(h *module.Host, text, format string) (stamp, error) {
	if text == "preserve" || text == "now" {
		return stamp{now: text == "now"}, nil
	}
	layout, ok := layoutOf(format)
	if !ok {
		return stamp{}, module.UsePython("the time format " + strconv.Quote(format))
	}
	at, err := time.ParseInLocation(layout, text, h.Zone())
	if err != nil {
		return stamp{}, module.Failf("Error while obtaining timestamp for time %s using format %s: time data %s does not match format %s",
			text, format, value.Repr(value.String(text)), value.Repr(value.String(format)))
	}
	return stamp{at: at}, nil
}

// layoutOf turns a strptime format into a layout of Go's, if there is one that means the same.
func layoutOf(format string) (string, bool) {
	const directives = "YymdHIMSpbBaA"
	layouts := [len(directives)]string{"2006", "06", "1", "2", "15", "3", "4", "5", "PM", "Jan", "January", "Mon", "Monday"}
	var layout strings.Builder
	for i := 0; i < len(format); i++ {
		if format[i] != '%' {
			// Go has no way to quote a letter or a digit that would mean something to it.
			if !strings.ContainsRune(" -/:.,TZ", rune(format[i])) {
				return "", false
			}
			layout.WriteByte(format[i])
			continue
		}
		i++
		if i == len(format) || !strings.ContainsRune(directives, rune(format[i])) {
			return "", false
		}
		part := layouts[strings.IndexByte(directives, format[i])]
		if adjoins := i > 2 && format[i-3] == '%' || i+1 < len(format) && format[i+1] == '%'; adjoins && len(part) == 1 {
			part = "0" + part
		}
		layout.WriteString(part)
	}
	return layout.String(), strings.ContainsAny(format, "Yy")
}

func (s stamp) resolve(current unix.Timespec) unix.Timespec {
	if s == (stamp{}) {
		return current
	}
	if s.now {
		s.at = time.Now()
	}
	// Only a 32-bit time can be out of range, and the file then keeps its own.
	if wanted, err := unix.TimeToTimespec(s.at); err == nil {
		return wanted
	}
	return current
}

// set gives what path leads to the times, and reports whether they differed.
func (t times) set(path string, dry bool, delta *fileops.Delta) (bool, error) {
	if t == (times{}) {
		return false, nil
	}
	fail := func(err error) (bool, error) {
		return false, module.Failf("Error while updating modification or access time: %s", fileops.OSError(err)).Set("path", path)
	}
	info, err := fileops.Stat(path)
	if err != nil {
		return fail(err)
	}
	wanted := []unix.Timespec{t.access.resolve(info.Atim), t.modification.resolve(info.Mtim)}
	if wanted[0] == info.Atim && wanted[1] == info.Mtim {
		return false, nil
	}
	if wanted[1] != info.Mtim {
		delta.Note("mtime", fileops.Seconds(info.Mtim), fileops.Seconds(wanted[1]))
	}
	if wanted[0] != info.Atim {
		delta.Note("atime", fileops.Seconds(info.Atim), fileops.Seconds(wanted[0]))
	}
	if dry {
		return true, nil
	}
	if t.access.now && t.modification.now {
		wanted = nil // the one form that needs only permission to write
	}
	if err := unix.UtimesNano(path, wanted); err != nil {
		return fail(err)
	}
	return true, nil
}
