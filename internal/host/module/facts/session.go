package facts

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/value"
)

func collectEnv(p *probe) {
	env := value.NewDict()
	for _, entry := range p.host.Environ() {
		env.Set(before(entry, "="), value.String(after(entry, "=")))
	}
	p.set("env", env)
}

func collectUser(p *probe) {
	env := p.host.Getenv
	name := cmp.Or(env("LOGNAME"), env("USER"), env("LNAME"), env("USERNAME"))
	entry := p.passwdEntry(0, name)
	if entry == nil {
		entry = p.passwdEntry(2, strconv.Itoa(os.Getuid()))
	}
	if entry == nil {
		return
	}
	p.set("user_id", cmp.Or(name, entry[0]))
	p.set("user_uid", number(entry[2]))
	p.set("user_gid", number(entry[3]))
	p.set("user_gecos", entry[4])
	p.set("user_dir", entry[5])
	p.set("user_shell", entry[6])
	p.set("real_user_id", os.Getuid())
	p.set("effective_user_id", os.Geteuid())
	p.set("real_group_id", os.Getgid())
	p.set("effective_group_id", os.Getgid())
}

// passwdEntry finds an account by one of its fields, in the file or else in the host's directory service.
func (p *probe) passwdEntry(field int, key string) []string {
	search := func(text string) []string {
		for _, line := range lines(text) {
			if entry := strings.Split(line, ":"); len(entry) == 7 && entry[field] == key {
				return entry
			}
		}
		return nil
	}
	if entry := search(p.read("/etc/passwd")); entry != nil || key == "" {
		return entry
	}
	out, _ := p.run("getent", "passwd", "--", key)
	return search(out)
}

func collectDateTime(p *probe) { p.set("date_time", dateTimeFacts(time.Now().In(p.zone()))) }

// zone reads the host's time zone afresh, since an earlier task may have changed it.
func (p *probe) zone() *time.Location {
	if name := strings.TrimPrefix(p.host.Getenv("TZ"), ":"); name != "" {
		if zone, err := time.LoadLocation(name); err == nil {
			return zone
		}
	}
	data, _ := os.ReadFile(p.root + "/etc/localtime")
	if zone, err := time.LoadLocationFromTZData("Local", data); err == nil {
		return zone
	}
	return time.UTC
}

func dateTimeFacts(now time.Time) map[string]string {
	epoch, daysSinceMonday := strconv.FormatInt(now.Unix(), 10), (int(now.Weekday())+6)%7
	summer := now
	for _, month := range []time.Month{time.January, time.July} {
		if day := time.Date(now.Year(), month, 1, 0, 0, 0, 0, now.Location()); day.IsDST() {
			summer = day
		}
	}
	facts := map[string]string{
		"weekday_number": strconv.Itoa(int(now.Weekday())),
		"weeknumber":     fmt.Sprintf("%02d", (now.YearDay()+6-daysSinceMonday)/7),
		"epoch":          epoch,
		"epoch_int":      epoch,
		"iso8601":        now.UTC().Format("2006-01-02T15:04:05Z"),
		"iso8601_micro":  now.UTC().Format("2006-01-02T15:04:05.000000Z"),
		"iso8601_basic":  strings.Replace(now.Format("20060102T150405.000000"), ".", "", 1),
		"tz_dst":         summer.Format("MST"),
	}
	for name, layout := range map[string]string{
		"year": "2006", "month": "01", "day": "02", "weekday": "Monday", "hour": "15", "minute": "04", "second": "05",
		"date": time.DateOnly, "time": time.TimeOnly, "iso8601_basic_short": "20060102T150405", "tz": "MST", "tz_offset": "-0700",
	} {
		facts[name] = now.Format(layout)
	}
	return facts
}

func collectLoad(p *probe) {
	var short, medium, long float64
	if _, err := fmt.Sscan(p.read("/proc/loadavg"), &short, &medium, &long); err == nil {
		p.set("loadavg", map[string]float64{"1m": short, "5m": medium, "15m": long})
	}
}

// collectCmdline reports the kernel's parameters twice: by their last value, and with repeated ones as lists.
func collectCmdline(p *probe) {
	quoted := false
	words := strings.FieldsFunc(p.read("/proc/cmdline"), func(r rune) bool {
		quoted = quoted != (r == '"')
		return r == ' ' && !quoted
	})
	if len(words) == 0 {
		return
	}
	last, all := value.NewDict(), value.NewDict()
	for _, word := range words {
		name, text, hasValue := strings.Cut(word, "=")
		if !hasValue {
			last.Set(name, value.Bool(true))
			all.Set(name, value.Bool(true))
			continue
		}
		last.Set(name, value.String(text))
		if list := all.List(name); list != nil {
			list.Append(value.String(text))
		} else if earlier, ok := all.Get(name); ok {
			all.Set(name, value.NewList(earlier, value.String(text)))
		} else {
			all.Set(name, value.String(text))
		}
	}
	p.set("cmdline", last)
	p.set("proc_cmdline", all)
}
