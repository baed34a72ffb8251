package fileops

import (
	"context"
	"strconv"
	"strings"

	"muster/internal/base/nss"
)

// Account is a user or a group. GID and Home are a user's.
type Account struct {
	Name    string
	ID, GID uint32
	Home    string
}

func accountOf(e nss.Entry) (Account, bool) {
	if e == nil {
		return Account{}, false
	}
	return Account{Name: e[nss.Name], ID: uint32(e.Number(nss.ID)), GID: uint32(e.Number(nss.PasswdGID)), Home: e.Text(nss.PasswdHome)}, true
}

// database opens passwd or group when the call first needs it.
func (o *Ops) database(name string) *nss.Database {
	if o.accounts[name] == nil {
		o.accounts[name] = o.Names().Open(name)
	}
	return o.accounts[name]
}

// User finds a user by name.
func (o *Ops) User(ctx context.Context, name string) (Account, bool) {
	return accountOf(o.database("passwd").ByName(ctx, name))
}

// UserByID finds a user by number.
func (o *Ops) UserByID(ctx context.Context, uid uint32) (Account, bool) {
	return accountOf(o.database("passwd").ByID(ctx, uid))
}

// Group finds a group by name.
func (o *Ops) Group(ctx context.Context, name string) (Account, bool) {
	return accountOf(o.database("group").ByName(ctx, name))
}

// GroupByID finds a group by number.
func (o *Ops) GroupByID(ctx context.Context, gid uint32) (Account, bool) {
	return accountOf(o.database("group").ByID(ctx, gid))
}

// UID returns the number that an `owner` option stands for.
func (o *Ops) UID(ctx context.Context, owner string) (uint32, bool) {
	return o.number(ctx, "passwd", owner)
}

// GID returns the number that a `group` option stands for.
func (o *Ops) GID(ctx context.Context, group string) (uint32, bool) {
	return o.number(ctx, "group", group)
}

func (o *Ops) number(ctx context.Context, database, text string) (uint32, bool) {
	if id, err := strconv.ParseUint(strings.TrimSpace(text), 10, 32); err == nil {
		return uint32(id), true
	}
	account, ok := accountOf(o.database(database).ByName(ctx, text))
	return account.ID, ok
}
