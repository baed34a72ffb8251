package nss

import (
	"context"
	"os/user"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// Entry is a line of passwd, group or shadow, split at its colons. It is nil for an unknown account.
type Entry []string

// Columns of the account databases.
const (
	Name     = 0
	Password = 1
	ID       = 2

	PasswdGID     = 3
	PasswdComment = 4
	PasswdHome    = 5
	PasswdShell   = 6

	GroupMembers = 3

	ShadowMin     = 3
	ShadowMax     = 4
	ShadowWarn    = 5
	ShadowExpires = 7
)

// Text is empty for a column that the entry lacks.
func (e Entry) Text(column int) string {
	if column < len(e) {
		return e[column]
	}
	return ""
}

// Number returns -1 for an empty column, as the C library does.
func (e Entry) Number(column int) int64 {
	n, err := strconv.ParseInt(e.Text(column), 10, 64)
	if err != nil {
		return -1
	}
	return n
}

// Database is passwd, group or shadow as it was when it was opened. Since any task may change it, none outlives a call.
type Database struct {
	system     System
	name, file string
	sources    sources
	answers    map[query]Entry
}

type query struct {
	column int
	key    string
}

// Open reads a database's file.
func (s System) Open(name string) *Database {
	d := &Database{system: s, name: name, file: s.read("/etc/" + name), sources: s.sources(name), answers: map[query]Entry{}}
	// compat is the file, unless that has lines which draw on NIS.
	if i := slices.Index(d.sources, "compat"); i >= 0 && !strings.Contains("\n"+d.file, "\n+") && !strings.Contains("\n"+d.file, "\n-") {
		d.sources[i] = "files"
	}
	return d
}

// ByName may return an entry that spells the name otherwise: a directory can ignore case, or add its domain.
func (d *Database) ByName(ctx context.Context, name string) Entry {
	return d.find(ctx, query{Name, name})
}

// ByID finds a user or a group by number.
func (d *Database) ByID(ctx context.Context, id uint32) Entry {
	return d.find(ctx, query{ID, strconv.FormatUint(uint64(id), 10)})
}

// FromFile returns what getent would print for a name, if the file alone settles that.
func (d *Database) FromFile(name string) Entry {
	merges := len(d.sources) > 1 && strings.Contains(d.sources[1], "merge")
	if !d.sources.fileWins() || merges || isNumber(name) {
		return nil
	}
	return d.inFile(query{Name, name})
}

// IsOnlyFile reports whether the database has no source but its file.
func (d *Database) IsOnlyFile() bool { return len(d.sources) > 0 && d.sources.only("files") }

func (d *Database) find(ctx context.Context, q query) Entry {
	found, known := d.answers[q]
	if !known && q.key != "" {
		found = d.search(ctx, q)
		d.answers[q] = found
	}
	return found
}

func (d *Database) search(ctx context.Context, q query) Entry {
	local, order := d.inFile(q), d.sources
	// RHEL 8 puts SSSD first, which never answers for root.
	if len(order) > 0 && order[0] == "sss" && local.Text(Name) == "root" {
		order = order[1:]
	}
	if order.fileWins() && (local != nil || order.only("files")) {
		return local
	}
	if q.column == Name && isNumber(q.key) {
		return d.byNumericName(ctx, q.key, local)
	}
	output, ok := d.system.getent(ctx, d.name, q.key)
	if !ok && local == nil && runtime.GOOS == "darwin" && d.name == "passwd" {
		return fromOpenDirectory(q)
	} else if !ok {
		return local
	}
	for line := range strings.Lines(output) {
		if found := parseEntry(line); found != nil {
			return found
		}
	}
	return nil
}

// byNumericName finds a user who is named by a staff number. getent would take that for an ID, but id tries the name first.
func (d *Database) byNumericName(ctx context.Context, name string, local Entry) Entry {
	if d.name != "passwd" || local != nil {
		return local
	}
	output, err := d.system.run(ctx, "id", "-u", "--", name)
	if err != nil {
		return nil
	}
	found := d.find(ctx, query{ID, strings.TrimSpace(output)})
	if found.Text(ID) == name && found[Name] != name {
		return nil
	}
	return found
}

func isNumber(key string) bool {
	_, err := strconv.ParseInt(strings.TrimLeft(key, " \t"), 10, 64)
	return err == nil
}

// fromOpenDirectory serves macOS, which has no getent, and whose C library Go calls even without cgo.
func fromOpenDirectory(q query) Entry {
	lookup := user.Lookup
	if q.column == ID {
		lookup = user.LookupId
	}
	account, err := lookup(q.key)
	if err != nil {
		return nil
	}
	return Entry{account.Username, "*", account.Uid, account.Gid, account.Name, account.HomeDir, ""}
}

func (d *Database) inFile(q query) Entry {
	for line := range strings.Lines(d.file) {
		if !strings.Contains(line, q.key) {
			continue
		}
		if e := parseEntry(line); e != nil && e.Text(q.column) == q.key && (d.name == "shadow" || e.Number(ID) >= 0) {
			return e
		}
	}
	return nil
}

func parseEntry(line string) Entry {
	line = strings.TrimLeft(strings.TrimSuffix(line, "\n"), " \t")
	if !strings.Contains(line, ":") || strings.ContainsAny(line[:1], "#+-") {
		return nil
	}
	return strings.Split(line, ":")
}

// GroupsInFile returns the groups that /etc/group lists a user in.
func (s System) GroupsInFile(name string) []Entry { return groupsNaming(s.read("/etc/group"), name) }

// Groups returns the groups that list a user, of all that the sources enumerate, in their order.
func (s System) Groups(ctx context.Context, name string) []Entry {
	d := s.Open("group")
	// Most hosts list systemd's module, which is there for the accounts that systemd makes up.
	local := d.sources.only("files") || d.sources.only("files", "systemd", unlisted) && s.Open("passwd").inFile(query{Name, name}) != nil
	if !local {
		if output, ok := s.getent(ctx, "group"); ok {
			return groupsNaming(output, name)
		}
	}
	return groupsNaming(d.file, name)
}

func groupsNaming(table, name string) (groups []Entry) {
	for line := range strings.Lines(table) {
		if e := parseEntry(line); e != nil && slices.Contains(strings.Split(e.Text(GroupMembers), ","), name) {
			groups = append(groups, e)
		}
	}
	return groups
}

// UserByID finds one of this machine's users.
func UserByID(uid int) Entry { return System{}.Open("passwd").ByID(context.Background(), uint32(uid)) }
