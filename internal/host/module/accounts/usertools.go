package accounts

import (
	"context"
	"slices"
	"strings"
	"time"

	"muster/internal/host/module"
)

const secondsPerDay = 86400

func (t userTask) existingGroup(ctx context.Context, group string) (entry, error) {
	if found := findGroup(ctx, t.host, group); found != nil {
		return found, nil
	}
	return nil, module.Failf("Group %s does not exist", group)
}

// wantedGroups returns the names of the supplementary groups, sorted.
func (t userTask) wantedGroups(ctx context.Context) ([]string, error) {
	var names []string
	for _, group := range strings.FieldsFunc(strings.Join(t.Groups.Value, ","), func(r rune) bool { return r == ',' }) {
		found, err := t.existingGroup(ctx, strings.TrimSpace(group))
		if err != nil {
			return nil, err
		}
		names = append(names, found[colName])
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// memberships lists the groups that name the user, in the order of their file, but for the one with the given ID.
func (t userTask) memberships(except int64) (names []string) {
	for _, group := range localEntries("group") {
		if slices.Contains(strings.Split(group.text(groupMembers), ","), t.Name) && group.number(colID) != except {
			names = append(names, group[colName])
		}
	}
	return names
}

func (t userTask) currentGroups() []string {
	names := t.memberships(-1)
	slices.Sort(names)
	return names
}

// expiryDate is empty for a negative time, which means never.
func (a userArgs) expiryDate() string {
	if a.Expires.Value < 0 {
		return ""
	}
	return time.Unix(int64(a.Expires.Value), 0).UTC().Format(time.DateOnly)
}

func (t userTask) useradd(ctx context.Context) (commandLine, error) {
	c := commandLine{"useradd"}
	c.addNumber(t.UID, "-u", "")
	c.add(t.UID.Set && t.NonUnique, "-o")
	c.add(t.SEUser.Set, "-Z", t.SEUser.Value)
	if t.Group.Set {
		if _, err := t.existingGroup(ctx, t.Group.Value); err != nil {
			return nil, err
		}
		c.add(true, "-g", t.Group.Value)
	} else {
		// useradd would fail to make the user's own group.
		c.add(findGroup(ctx, t.host, t.Name) != nil, "-N")
	}
	groups, err := t.wantedGroups(ctx)
	c.add(len(groups) > 0, "-G", strings.Join(groups, ","))
	c.add(t.Comment.Set, "-c", t.Comment.Value)
	c.add(t.Home.Set, "-d", string(t.Home.Value))
	c.add(t.Shell.Set, "-s", string(t.Shell.Value))
	c.add(t.Expires.Set, "-e", t.expiryDate())
	c.addNumber(t.Inactive, "-f", "")
	c.add(t.CreateHome, "-m")
	c.add(t.CreateHome && t.Skeleton.Set, "-k", t.Skeleton.Value)
	c.add(t.CreateHome && t.Umask.Set, "-K", "UMASK="+t.Umask.Value)
	c.add(!t.CreateHome, "-M")
	c.add(t.System, "-r")
	c.addNumber(t.UIDMin, "-K", "UID_MIN=")
	c.addNumber(t.UIDMax, "-K", "UID_MAX=")
	return c, err
}

// usermod returns the command for all that differs, and whether the password must be set after it.
func (t userTask) usermod(ctx context.Context, current entry) (c commandLine, newPassword bool, err error) {
	c = commandLine{"usermod"}
	if t.UID.Set && t.UID.Value != current.number(colID) {
		c.addNumber(t.UID, "-u", "")
		c.add(t.NonUnique, "-o")
	}
	if err := t.addGroupChanges(ctx, &c, current); err != nil {
		return nil, false, err
	}
	c.add(t.Comment.Set && t.Comment.Value != current.text(passwdComment), "-c", t.Comment.Value)
	c.add(t.Shell.Set && string(t.Shell.Value) != current.text(passwdShell), "-s", string(t.Shell.Value))
	if home := string(t.Home.Value); t.Home.Set && home != current.text(passwdHome) {
		c.add(true, "-d", home)
		c.add(t.MoveHome, "-m")
	}
	c.addNumber(t.Inactive, "-f", "")
	if !t.Expires.Set && !t.Password.Set && !t.PasswordLock.Set {
		return c, false, nil
	}
	shadow := lookUp(ctx, t.host, "shadow", colName, t.Name)
	c.add(t.Expires.Set && t.expiryDiffers(shadow), "-e", t.expiryDate())
	hash := current.text(colPassword)
	if len(hash) <= 1 {
		hash = shadow.text(colPassword)
	}
	if t.Password.Set && t.UpdatePassword == "always" && strings.TrimLeft(hash, "!") != strings.TrimLeft(t.Password.Value, "!") {
		return c, true, nil
	}
	locked := strings.HasPrefix(hash, "!")
	c.add(t.PasswordLock == module.Some(true) && !locked, "-L")
	c.add(t.PasswordLock == module.Some(false) && locked, "-U")
	return c, false, nil
}

// expiryDiffers is true of an account with no shadow entry, which usermod then makes.
func (a userArgs) expiryDiffers(shadow entry) bool {
	if shadow == nil {
		return true
	}
	currentDay := shadow.number(shadowExpires)
	if a.Expires.Value < 0 {
		return currentDay >= 0
	}
	return currentDay != int64(a.Expires.Value)/secondsPerDay
}

func (t userTask) addGroupChanges(ctx context.Context, c *commandLine, current entry) error {
	if t.Group.Set {
		primary, err := t.existingGroup(ctx, t.Group.Value)
		if err != nil {
			return err
		}
		c.add(primary.text(colID) != current.text(passwdGID), "-g", primary.text(colID))
	}
	if !t.Groups.Set {
		return nil
	}
	wanted, err := t.wantedGroups(ctx)
	member := t.currentGroups()
	missing := slices.ContainsFunc(wanted, func(name string) bool { return !slices.Contains(member, name) })
	c.add(t.Append && missing, "-a", "-G", strings.Join(wanted, ","))
	c.add(!t.Append && !slices.Equal(wanted, member), "-G", strings.Join(wanted, ","))
	return err
}

func (t userTask) chage(ctx context.Context) commandLine {
	c := commandLine{"chage"}
	if !t.ExpireMin.Set && !t.ExpireMax.Set && !t.ExpireWarn.Set {
		return c
	}
	shadow := lookUp(ctx, t.host, "shadow", colName, t.Name)
	set := func(days module.Opt[int64], flag string, column int) {
		if shadow != nil && days.Value != shadow.number(column) {
			c.addNumber(days, flag, "")
		}
	}
	set(t.ExpireMin, "-m", shadowMin)
	set(t.ExpireMax, "-M", shadowMax)
	set(t.ExpireWarn, "-W", shadowWarn)
	return c
}
