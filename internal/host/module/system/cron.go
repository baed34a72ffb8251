package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"muster/internal/base/value"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

type cronArgs struct {
	Name         string             `arg:"name,required"`
	User         string             `arg:"user"`
	Job          module.Opt[string] `arg:"job" alias:"value"`
	CronFile     module.Path        `arg:"cron_file"`
	State        string             `arg:"state" default:"present" oneof:"present,absent"`
	Backup       bool               `arg:"backup" default:"false"`
	Minute       string             `arg:"minute" default:"*"`
	Hour         string             `arg:"hour" default:"*"`
	Day          string             `arg:"day" default:"*" alias:"dom"`
	Month        string             `arg:"month" default:"*"`
	Weekday      string             `arg:"weekday" default:"*" alias:"dow"`
	SpecialTime  string             `arg:"special_time" oneof:"reboot,yearly,annually,monthly,weekly,daily,hourly"`
	Disabled     bool               `arg:"disabled" default:"false"`
	Env          bool               `arg:"env" default:"false"`
	InsertAfter  string             `arg:"insertafter"`
	InsertBefore string             `arg:"insertbefore"`
}

func (cronArgs) Rules() module.Rules {
	return module.Rules{Exclusive: [][]string{{"insertafter", "insertbefore"}}}
}

type cronReport struct {
	Jobs       []string    `key:"jobs"`
	Envs       []string    `key:"envs"`
	BackupFile string      `key:"backup_file,omitempty"`
	CronFile   module.Path `key:"cron_file,omitempty"`
}

// Cron manages one job or variable in a user's crontab or in a file of /etc/cron.d.
func Cron() *module.Module { return module.Define("ansible.builtin.cron", planCron).LooksAhead() }

func planCron(ctx context.Context, h *module.Host, a cronArgs) (module.Plan, error) {
	if err := a.review(h); err != nil {
		return module.Plan{}, err
	}
	store, err := a.store(ctx, h)
	if err != nil {
		return module.Plan{}, err
	}
	old, err := store.read(ctx)
	if err != nil {
		return module.Plan{}, err
	}
	before := crontab(splitLines(old))
	after, err := a.edit(before)
	if err != nil {
		return module.Plan{}, err
	}
	r := &cronReport{CronFile: a.CronFile}
	r.Jobs, r.Envs = after.names()
	// cron ignores a last line that has no line break.
	if slices.Equal(before, after) && (old == "" || strings.HasSuffix(old, "\n")) {
		return module.Report(r), nil
	}
	diff := module.Diff{Before: old, After: after.String(), BeforeHeader: store.String(), AfterHeader: store.String()}
	plan := module.Plan{Result: module.Result{Changed: true, Data: r}, Diff: func() []module.Diff { return []module.Diff{diff} }}
	if store.file != "" && !a.Env && strings.TrimSpace(after.String()) == "" {
		diff.After, diff.AfterHeader = "", os.DevNull
		plan.Result.Data = map[string]string{"cron_file": string(a.CronFile), "state": a.State}
		plan.Apply = func(context.Context, *module.Result) error { return os.Remove(store.file) }
		return plan, nil
	}
	plan.Apply = func(ctx context.Context, _ *module.Result) (err error) {
		if a.Backup {
			if r.BackupFile, err = saveCrontab(before.String()); err != nil {
				return err
			}
		}
		return store.write(ctx, after.String())
	}
	return plan, nil
}

func (a cronArgs) schedule() string {
	return strings.Join([]string{a.Minute, a.Hour, a.Day, a.Month, a.Weekday}, " ")
}

func (a cronArgs) review(h *module.Host) error {
	const safe = "-_0123456789abcdefghijklmnopqrstuvwxyz"
	if name := pypath.Base(string(a.CronFile)); strings.Trim(strings.ToLower(name), safe) != "" {
		h.Warn(`Filename portion of cron_file ("%s") should consist solely of upper- and lower-case letters, digits, underscores, and hyphens`, name)
	}
	if !a.Env && strings.ContainsAny(strings.Trim(a.Job.Value, "\r\n"), "\r\n") {
		h.Warn("Job should not contain line breaks")
	}
	switch present := a.State == "present"; {
	case a.CronFile == "/etc/crontab":
		return errors.New("Will not manage /etc/crontab via cron_file, see documentation.")
	case a.SpecialTime != "" && a.schedule() != "* * * * *":
		return errors.New("You cannot combine special_time with any of the time or day/date parameters.")
	case present && a.CronFile != "" && a.User == "":
		return errors.New("To use cron_file=... parameter you must specify user=... as well")
	case present && !a.Job.Set:
		return errors.New("You must specify 'job' to install a new cron job or variable")
	case present && a.InsertAfter+a.InsertBefore != "" && !a.Env:
		return errors.New("Insertafter and insertbefore parameters are valid only with env=yes")
	case a.Env && strings.Contains(a.Name, " "):
		return errors.New("Invalid name for environment variable")
	}
	return nil
}

func (a cronArgs) edit(c crontab) (crontab, error) {
	switch {
	case a.Env && a.State == "absent":
		return c.withoutVariable(a.Name), nil
	case a.Env:
		return c.withVariable(a.Name, a.Job.Value, a.InsertAfter, a.InsertBefore)
	case a.State == "absent":
		return c.withoutJob(a.Name), nil
	}
	line := a.schedule()
	if a.SpecialTime != "" {
		line = "@" + a.SpecialTime
	}
	if a.Disabled {
		line = "#" + line
	}
	if a.CronFile != "" {
		line += " " + a.User
	}
	return c.withJob(a.Name, line+" "+strings.Trim(a.Job.Value, "\r\n")), nil
}

func saveCrontab(text string) (string, error) {
	file, err := os.CreateTemp("", "crontab")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), cmp.Or(err, file.Close())
}

// cronStore is where a table is kept: in file, or else behind the crontab command.
type cronStore struct {
	host       *module.Host
	file, user string
	command    []string
}

func (a cronArgs) store(ctx context.Context, h *module.Host) (cronStore, error) {
	program, err := h.LookPath("crontab")
	s := cronStore{host: h, user: a.User, command: []string{program}}
	if a.CronFile != "" {
		s.file = pypath.Join("/etc/cron.d", string(a.CronFile))
	}
	// Only root may name a user, even itself.
	if self, _ := fileops.New(h).UserByID(ctx, uint32(os.Getuid())); a.User != "" && a.User != self.Name {
		s.command = append(s.command, "-u", a.User)
	}
	return s, err
}

func (s cronStore) String() string {
	if s.file == "" && s.user != "" {
		return fmt.Sprintf(`crontab for user "%s"`, s.user)
	}
	return cmp.Or(s.file, "crontab")
}

func (s cronStore) read(ctx context.Context) (string, error) {
	if s.file != "" {
		return readIfPresent(s.host, s.file)
	}
	if text, ok := s.spooled(ctx); ok {
		return text, nil
	}
	// crontab logs each listing.
	out, err := s.host.QueryInTurn(ctx, module.Command{Argv: append(s.command, "-l")})
	if err == nil && out.RC != 0 && out.RC != 1 {
		err = module.Failf("Unable to read crontab").With(out)
	}
	return withoutBanner(out.Stdout), err
}

// spooled reads a table where Debian's crontab keeps it, if that program is sure to list it.
func (s cronStore) spooled(ctx context.Context) (string, bool) {
	user := cmp.Or(s.user, "root")
	if os.Getuid() != 0 || s.command[0] != "/usr/bin/crontab" || strings.Contains(user, "/") {
		return "", false
	}
	if user != "root" && (fileops.Exists("/etc/cron.allow") || fileops.Exists("/etc/cron.deny")) {
		return "", false
	}
	text, err := readIfPresent(s.host, "/var/spool/cron/crontabs/"+user)
	table := withoutBanner(text)
	if err != nil || strings.Count(text[:len(text)-len(table)], "\n") != 3 {
		return "", false
	}
	_, known := fileops.New(s.host).User(ctx, user)
	return withoutBanner(table), known
}

func (s cronStore) write(ctx context.Context, text string) error {
	if s.file != "" {
		attrs := fileops.DefaultLabel()
		if !fileops.Exists(s.file) {
			attrs = attrs.WithMode(value.Int(0o644))
		}
		return fileops.New(s.host).WriteFile(ctx, s.file, text, attrs)
	}
	out, err := s.host.Run(ctx, module.Command{Argv: append(s.command, "-"), Stdin: strings.NewReader(text)})
	if err == nil && out.RC != 0 {
		err = module.Failf("Failed to install new cronfile: %s", strings.TrimSpace(out.Stderr)).With(out)
	}
	return err
}
