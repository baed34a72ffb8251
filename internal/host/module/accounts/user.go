package accounts

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"muster/internal/base/nss"
	"muster/internal/host/module"
	"muster/internal/host/module/fileops"
	"muster/internal/py/pypath"
)

type userArgs struct {
	State      string                  `arg:"state" default:"present" oneof:"absent,present"`
	Name       string                  `arg:"name,required" alias:"user"`
	UID        module.Opt[int64]       `arg:"uid"`
	UIDMin     module.Opt[int64]       `arg:"uid_min"`
	UIDMax     module.Opt[int64]       `arg:"uid_max"`
	NonUnique  bool                    `arg:"non_unique" default:"false"`
	Group      module.Opt[string]      `arg:"group"`
	Groups     module.Opt[[]string]    `arg:"groups"`
	Append     bool                    `arg:"append" default:"false"`
	Comment    module.Opt[string]      `arg:"comment"`
	Shell      module.Opt[module.Path] `arg:"shell"`
	SEUser     module.Opt[string]      `arg:"seuser"`
	System     bool                    `arg:"system" default:"false"`
	Force      bool                    `arg:"force" default:"false"`
	Remove     bool                    `arg:"remove" default:"false"`
	Local      bool                    `arg:"local"`
	Home       module.Opt[module.Path] `arg:"home"`
	CreateHome bool                    `arg:"create_home" default:"true" alias:"createhome"`
	MoveHome   bool                    `arg:"move_home" default:"false"`
	Skeleton   module.Opt[string]      `arg:"skeleton"`
	Umask      module.Opt[string]      `arg:"umask"`

	Password       module.Opt[string]  `arg:"password,no_log"`
	UpdatePassword string              `arg:"update_password" default:"always" oneof:"always,on_create"`
	PasswordLock   module.Opt[bool]    `arg:"password_lock"`
	Expires        module.Opt[float64] `arg:"expires"`
	ExpireMax      module.Opt[int64]   `arg:"password_expire_max"`
	ExpireMin      module.Opt[int64]   `arg:"password_expire_min"`
	ExpireWarn     module.Opt[int64]   `arg:"password_expire_warn"`
	Inactive       module.Opt[int64]   `arg:"password_expire_account_disable"`

	sshKeyArgs

	// These concern BSD, macOS and Solaris, whose accounts the Python module manages. Linux has no use for them.
	LoginClass    string `arg:"login_class"`
	Hidden        bool   `arg:"hidden"`
	Profile       string `arg:"profile"`
	Authorization string `arg:"authorization"`
	Role          string `arg:"role"`
}

type userReport struct {
	Name  string `key:"name"`
	State string `key:"state"`
	toolOutput
	Force      *bool  `key:"force,omitempty"`
	Remove     *bool  `key:"remove,omitempty"`
	System     *bool  `key:"system,omitempty"`
	CreateHome *bool  `key:"create_home,omitempty"`
	Append     *bool  `key:"append,omitempty"`
	MoveHome   *bool  `key:"move_home,omitempty"`
	Password   string `key:"password,omitempty"`
	*accountReport
	*sshKeyReport
}

type accountReport struct {
	UID     int64   `key:"uid"`
	GID     int64   `key:"group"`
	Comment string  `key:"comment"`
	Home    string  `key:"home"`
	Shell   string  `key:"shell"`
	Groups  *string `key:"groups,omitempty"`
}

// userTask is one call of the user module.
type userTask struct {
	userArgs
	host   *module.Host
	report *userReport
}

func (a userArgs) Makes() []module.Thing {
	if a.State != "present" {
		return nil
	}
	homes := []string{cmp.Or(string(a.Home.Value), "/home/"+a.Name), "~" + a.Name}
	things := slices.Concat(module.Things(module.User, a.Name), module.Things(module.Group, module.When(!a.Group.Set, a.Name)...),
		module.Things(module.Home, module.When(a.CreateHome, homes...)...))
	for i := range things {
		things[i].OldIf = "uid"
	}
	for _, home := range module.When(a.GenerateKey, homes...) {
		things = append(things, module.Thing{Kind: module.Tree, Name: home + "/.ssh"})
	}
	return things
}

// User adds, changes or removes a user.
func User() *module.Module { return module.Define("ansible.builtin.user", planUser).LooksAhead() }

func planUser(ctx context.Context, h *module.Host, a userArgs) (module.Plan, error) {
	if err := needShadowTools(h, a.Local, "useradd"); err != nil {
		return module.Plan{}, err
	}
	if err := a.review(h); err != nil {
		return module.Plan{}, err
	}
	if a.SEUser.Set && h.Compat.IgnoresSEUserWithoutSELinux && !fileops.Exists("/sys/fs/selinux/enforce") {
		h.Warn("SELinux is not enabled on this host, so 'seuser' is ignored.")
		a.SEUser.Set = false
	}
	t := userTask{a, h, &userReport{Name: a.Name, State: a.State}}
	current := lookUp(ctx, h, "passwd", a.Name)
	switch {
	case a.State == "absent" && current == nil:
		return module.Report(t.report), nil
	case a.State == "absent":
		return module.Plan{Result: module.Result{Changed: true}, Apply: t.remove}, nil
	case current == nil:
		return module.Plan{Result: module.Result{Changed: true}, Apply: t.create}, nil
	}
	return module.Steps(t.report, func(ctx context.Context, result *module.Result) error {
		return t.modify(ctx, current, result)
	}), nil
}

func (a userArgs) review(h *module.Host) error {
	if a.Append && !a.Groups.Set {
		if h.Compat.StricterOptions {
			return module.Failf("append is True but all of the following are missing: groups")
		}
		h.Warn("'append' is set, but no 'groups' are specified. Use 'groups' for appending new groups." +
			"This will change to an error in Ansible 2.14.")
	}
	if strings.ContainsAny(a.Password.Value, ":\n") && a.State == "present" {
		return module.Failf("the password holds a colon or a line break, which the account files cannot store").Set("name", a.Name)
	}
	if !looksHashed(a.Password.Value) {
		h.Warn("The input password appears not to have been hashed. " +
			"The 'password' argument must be encrypted for this module to work properly.")
	}
	return nil
}

// looksHashed accepts a crypt(3) hash, and the usual ways of saying "no password".
func looksHashed(password string) bool {
	switch password {
	case "", "*", "!", "*************":
		return true
	}
	parts := strings.Split(password, "$")
	if len(parts) < 3 || strings.ContainsAny(password, ":*!") {
		return false
	}
	const alphabet = "./=0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	digest := parts[len(parts)-1]
	length, known := map[string]int{"1": 22, "5": 43, "6": 86, "y": 43}[parts[1]]
	return strings.Trim(digest, alphabet) == "" && (!known || len(digest) == length)
}

// run runs a tool that changes the account, unless this is check mode.
func (t userTask) run(ctx context.Context, c module.Command) error {
	if t.host.Check {
		return nil
	}
	out, err := runTool(ctx, t.host, t.Name, c)
	t.report.Stdout += out.Stdout
	t.report.Stderr += out.Stderr
	return err
}

func (t userTask) remove(ctx context.Context, result *module.Result) error {
	c := commandLine{"userdel"}
	c.add(t.Force, "-f")
	c.add(t.Remove, "-r")
	t.report.Force, t.report.Remove, result.Data = &t.Force, &t.Remove, t.report
	return t.run(ctx, c.on(t.Name))
}

func (t userTask) create(ctx context.Context, result *module.Result) error {
	c, err := t.useradd(ctx)
	if err != nil {
		return err
	}
	// useradd does not make the folders above a home.
	home := string(t.Home.Value)
	ownHome := t.Home.Set && t.CreateHome && !fileops.IsDir(pypath.Dir(home))
	if ownHome {
		if err := makeHome(home, t.Skeleton.Or(defaultSkeleton)); err != nil {
			return err
		}
	}
	if err := t.write(ctx, c, t.Password.Set); err != nil {
		return err
	}
	if ownHome {
		if err := giveHome(home, lookUp(ctx, t.host, "passwd", t.Name)); err != nil {
			return err
		}
	}
	t.report.System, t.report.CreateHome, result.Data = &t.System, &t.CreateHome, t.report
	return t.finish(ctx, result)
}

func (t userTask) modify(ctx context.Context, current nss.Entry, result *module.Result) error {
	t.report.Append, t.report.MoveHome = &t.Append, &t.MoveHome
	c, newPassword, err := t.usermod(ctx, current)
	if err != nil {
		return err
	}
	result.Changed = c.hasOptions() || newPassword
	if err := t.write(ctx, c, newPassword); err != nil {
		return err
	}
	return t.finish(ctx, result)
}

// write runs useradd or usermod, if it has anything to do, and then sets the password. Each tool backs up the shadow
// file that it finds, so the first one's backup is put back: it is the one from before the task.
func (t userTask) write(ctx context.Context, c commandLine, newPassword bool) error {
	const shadow, backup = "/etc/shadow", "/etc/shadow-"
	if !newPassword && !c.hasOptions() {
		return nil
	} else if !newPassword {
		return t.run(ctx, c.on(t.Name))
	}
	before, unreadable := os.ReadFile(shadow)
	if c.hasOptions() {
		if err := t.run(ctx, c.on(t.Name)); err != nil {
			return err
		}
	}
	if err := t.setPassword(ctx); err != nil || t.host.Check || unreadable != nil || !fileops.Exists(backup) {
		return err
	}
	return fileops.New(t.host).WriteFile(ctx, backup, string(before), fileops.Attrs{})
}

// setPassword passes the hash on standard input, where other users cannot see it.
func (t userTask) setPassword(ctx context.Context) error {
	hash := t.Password.Value
	if t.PasswordLock.Value {
		hash = "!" + hash
	}
	said := t.report.Stderr
	err := t.run(ctx, module.Command{Argv: []string{"chpasswd", "-e"}, Env: []string{"LC_ALL=C"}, Stdin: strings.NewReader(t.Name + ":" + hash + "\n")})
	// Newer releases refuse forms that they do not know, among them hashes that work. usermod takes any.
	if err != nil && strings.Contains(err.Error(), "invalid password hash") {
		t.report.Stderr = said
		return t.run(ctx, module.Command{Argv: []string{"usermod", "-p", hash, t.Name}})
	}
	return err
}

// finish sees to what needs the account to exist: its home, its SSH key and its password's ageing.
func (t userTask) finish(ctx context.Context, result *module.Result) error {
	account := lookUp(ctx, t.host, "passwd", t.Name)
	if account == nil {
		return module.Failf("failed to look up user name: %s", t.Name)
	}
	t.describe(ctx, account)
	home := string(t.Home.Or(module.Path(account.Text(nss.PasswdHome))))
	if t.CreateHome || t.GenerateKey {
		if err := t.host.Reach(home); err != nil {
			return err
		}
	}
	if t.CreateHome && !fileops.Exists(home) && !t.isPlaceholder(home) {
		if result.Changed = true; !t.host.Check {
			if err := t.host.Act(module.HasWork); err != nil {
				return err
			}
			if err := makeHome(home, t.Skeleton.Or(defaultSkeleton)); err != nil {
				return err
			}
			if err := giveHome(home, account); err != nil {
				return err
			}
		}
	}
	if t.GenerateKey {
		if err := t.ensureKey(ctx, account, result); err != nil {
			return err
		}
	}
	if c := t.chage(ctx); c.hasOptions() {
		result.Changed = true
		return t.run(ctx, c.on(t.Name))
	}
	return nil
}

// isPlaceholder reports whether a home only says that the account has none.
func (t userTask) isPlaceholder(home string) bool {
	return t.host.Compat.SparesPlaceholderHomes && (home == "/nonexistent" || home == "/dev/null" || home == "/var/empty")
}

func (t userTask) describe(ctx context.Context, account nss.Entry) {
	t.report.accountReport = &accountReport{
		UID: account.Number(nss.ID), GID: account.Number(nss.PasswdGID),
		Comment: account.Text(nss.PasswdComment), Home: account.Text(nss.PasswdHome), Shell: account.Text(nss.PasswdShell),
	}
	if t.host.Compat.ReportsMemberships {
		t.report.Groups = new(strings.Join(groupNames(t.host.Names().Groups(ctx, t.Name), account.Number(nss.PasswdGID)), ","))
	} else if t.Groups.Set {
		t.report.Groups = new(strings.Join(t.Groups.Value, ","))
	}
	if t.Password.Set {
		t.report.Password = "NOT_LOGGING_PASSWORD"
	}
}
