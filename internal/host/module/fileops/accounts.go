package fileops

import (
	"context"
	"os"
	"strconv"
	"strings"
)

// Account is a user or a group. GID and Home are a user's.
type Account struct {
	Name    string
	ID, GID uint32
	Home    string
}

// User finds a user by name.
func (o *Ops) User(ctx context.Context, name string) (Account, bool) {
	return o.lookup(ctx, &o.users, query{nameField, name})
}

// UserByID finds a user by number.
func (o *Ops) UserByID(ctx context.Context, uid uint32) (Account, bool) {
	return o.lookup(ctx, &o.users, query{idField, strconv.FormatUint(uint64(uid), 10)})
}

// Group finds a group by name.
func (o *Ops) Group(ctx context.Context, name string) (Account, bool) {
	return o.lookup(ctx, &o.groups, query{nameField, name})
}

// GroupByID finds a group by number.
func (o *Ops) GroupByID(ctx context.Context, gid uint32) (Account, bool) {
	return o.lookup(ctx, &o.groups, query{idField, strconv.FormatUint(uint64(gid), 10)})
}

// UID returns the number that an `owner` option stands for.
func (o *Ops) UID(ctx context.Context, owner string) (uint32, bool) {
	return o.number(ctx, &o.users, owner)
}

// GID returns the number that a `group` option stands for.
func (o *Ops) GID(ctx context.Context, group string) (uint32, bool) {
	return o.number(ctx, &o.groups, group)
}

func (o *Ops) number(ctx context.Context, db *database, text string) (uint32, bool) {
	if id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32); err == nil {
		return uint32(id), true
	}
	account, ok := o.lookup(ctx, db, query{nameField, text})
	return account.ID, ok
}

const (
	nameField = 0
	idField   = 2
)

type query struct {
	field int
	text  string
}

// database is passwd or group. Its answers last for one call only, since any task may add an account.
type database struct {
	name    string
	file    string
	answers map[query]Account
}

// lookup reads the local file, and asks getent for what is not there: a static binary cannot load
// the name service modules of LDAP or SSSD.
func (o *Ops) lookup(ctx context.Context, db *database, q query) (Account, bool) {
	if db.answers == nil {
		content, _ := os.ReadFile("/etc/" + db.name) // without the file, getent may still know
		db.file, db.answers = string(content), map[query]Account{}
	}
	account, known := db.answers[q]
	if !known && q.text != "" {
		if account = q.find(db.file); account.Name == "" {
			out, _ := o.Exec(ctx, "getent", db.name, "--", q.text) // without getent, the file is all there is
			account = q.find(out.Stdout)
		}
		db.answers[q] = account
	}
	return account, account.Name != ""
}

func (q query) find(table string) Account {
	for line := range strings.Lines(table) {
		if !strings.Contains(line, q.text) || strings.HasPrefix(line, "#") {
			continue
		}
		fields := strings.Split(strings.TrimSuffix(line, "\n"), ":")
		if len(fields) <= idField || fields[q.field] != q.text {
			continue
		}
		id, err := strconv.ParseUint(fields[idField], 10, 32)
		if err != nil {
			continue
		}
		account := Account{Name: fields[nameField], ID: uint32(id)}
		if len(fields) > 5 {
			gid, _ := strconv.ParseUint(fields[3], 10, 32)
			account.GID, account.Home = uint32(gid), fields[5]
		}
		return account
	}
	return Account{}
}
