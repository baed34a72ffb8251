package facts

import (
	"cmp"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"muster/internal/base/nss"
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
	users := p.host.Names().Open("passwd")
	entry := users.ByName(p.ctx, name)
	if entry == nil {
		entry = users.ByID(p.ctx, uint32(os.Getuid()))
	}
	if entry == nil {
		return
	}
	p.set("user_id", cmp.Or(name, entry[nss.Name]))
	p.set("user_uid", entry.Number(nss.ID))
	p.set("user_gid", entry.Number(nss.PasswdGID))
	p.set("user_gecos", entry.Text(nss.PasswdComment))
	p.set("user_dir", entry.Text(nss.PasswdHome))
	p.set("user_shell", entry.Text(nss.PasswdShell))
	p.set("real_user_id", os.Getuid())
	p.set("effective_user_id", os.Geteuid())
	p.set("real_group_id", os.Getgid())
	p.set("effective_group_id", os.Getgid())
}

func collectDateTime(p *probe) { p.set("date_time", dateTimeFacts(time.Now().In(p.host.Zone()))) }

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
