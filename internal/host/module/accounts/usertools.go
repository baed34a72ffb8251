package accounts

import (
	"context"
	"slices"
	"strings"
	"time"

	"muster/internal/base/nss"
	"muster/internal/host/module"
)

const secondsPerDay = 86400

func (t userTask) existingGroup(ctx context.Context, group string) (nss.Entry, error) {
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
		names = append(names, found[nss.Name])
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// groupNames keeps the groups' order, and leaves out the one with the given ID.
func groupNames(groups []nss.Entry, except int64) (names []string) {
	for _, group := range groups {
		if group.Number(nss.ID) != except {
			names = append(names, group[nss.Name])
		}
	}
	return names
}

// hasGroups reports whether the user is in the wanted groups, and unless they are appended, in no other.
func (t userTask) hasGroups(ctx context.Context, wanted []string) bool {
	covers := func(all, some []string) bool {
		return !slices.ContainsFunc(some, func(name string) bool { return !slices.Contains(all, name) })
	}
	// Listing a directory's groups is slow, and could only add to these.
	if t.Append && covers(groupNames(t.host.Names().GroupsInFile(t.Name), -1), wanted) {
		return true
	}
	current := groupNames(t.host.Names().Groups(ctx, t.Name), -1)
	return covers(current, wanted) && (t.Append || covers(wanted, current))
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
func (t userTask) usermod(ctx context.Context, current nss.Entry) (c commandLine, newPassword bool, err error) {
	c = commandLine{"usermod"}
	if t.UID.Set && t.UID.Value != current.Number(nss.ID) {
		c.addNumber(t.UID, "-u", "")
		c.add(t.NonUnique, "-o")
	}
	if err := t.addGroupChanges(ctx, &c, current); err != nil {
		return nil, false, err
	}
	c.add(t.Comment.Set && t.Comment.Value != current.Text(nss.PasswdComment), "-c", t.Comment.Value)
	c.add(t.Shell.Set && string(t.Shell.Value) != current.Text(nss.PasswdShell), "-s", string(t.Shell.Value))
	if home := string(t.Home.Value); t.Home.Set && home != current.Text(nss.PasswdHome) {
		c.add(true, "-d", home)
		c.add(t.MoveHome, "-m")
	}
	c.addNumber(t.Inactive, "-f", "")
	if !t.Expires.Set && !t.Password.Set && !t.PasswordLock.Set {
		return c, false, nil
	}
	shadow := lookUp(ctx, t.host, "shadow", t.Name)
	c.add(t.Expires.Set && t.expiryDiffers(shadow), "-e", t.expiryDate())
	hash := current.Text(nss.Password)
	if len(hash) <= 1 {
		hash = shadow.Text(nss.Password)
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
func (a userArgs) expiryDiffers(shadow nss.Entry) bool {
	if shadow == nil {
		return true
	}
	currentDay := shadow.Number(nss.ShadowExpires)
	if a.Expires.Value < 0 {
		return currentDay >= 0
	}
	return currentDay != int64(a.Expires.Value)/secondsPerDay
}

func (t userTask) addGroupChanges(ctx context.Context, c *commandLine, current nss.Entry) error {
	if t.Group.Set {
		primary, err := t.existingGroup(ctx, t.Group.Value)
		if err != nil {
			return err
		}
		c.add(primary.Text(nss.ID) != current.Text(nss.PasswdGID), "-g", primary.Text(nss.ID))
	}
	if !t.Groups.Set {
		return nil
	}
	wanted, err := t.wantedGroups(ctx)
	if err == nil && !t.hasGroups(ctx, wanted) {
		c.add(t.Append, "-a")
		c.add(true, "-G", strings.Join(wanted, ","))
	}
	return err
}

func (t userTask) chage(ctx context.Context) commandLine {
	c := commandLine{"chage"}
	if !t.ExpireMin.Set && !t.ExpireMax.Set && !t.ExpireWarn.Set {
		return c
	}
	shadow := lookUp(ctx, t.host, "shadow", t.Name)
	set := func(days module.Opt[int64], flag string, column int) {
		if shadow != nil && days.Value != shadow.Number(column) {
			c.addNumber(days, flag, "")
		}
	}
	set(t.ExpireMin, "-m", nss.ShadowMin)
	set(t.ExpireMax, "-M", nss.ShadowMax)
	set(t.ExpireWarn, "-W", nss.ShadowWarn)
	return c
}
