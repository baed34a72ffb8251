package pypath

import (
	"cmp"
	"context"
	"os"
	"strings"

	"muster/internal/base/nss"
)

// Expand replaces $VARIABLES, and then a leading ~ or ~user. What is not known stays as it is.
func Expand(path string, getenv func(string) string) string {
	if strings.Contains(path, "$") {
		path = os.Expand(path, func(name string) string { return cmp.Or(getenv(name), "$"+name) })
	}
	return ExpandUser(path, func(name string) (string, bool) { return getenv(name), getenv(name) != "" })
}

// ExpandUser is os.path.expanduser: the path stays as it is when no source of accounts knows the user.
func ExpandUser(path string, lookupEnv func(string) (string, bool)) string {
	return ExpandUserIn(nss.System{}, path, lookupEnv)
}

// ExpandUserIn is ExpandUser with the accounts of names.
func ExpandUserIn(names nss.System, path string, lookupEnv func(string) (string, bool)) string {
	if !strings.HasPrefix(path, "~") {
		return path
	}
	name, _, _ := strings.Cut(path[1:], "/")
	home, ok := homeOf(names, name, lookupEnv)
	if !ok {
		return path
	}
	return cmp.Or(strings.TrimRight(home, "/")+path[1+len(name):], "/")
}

func homeOf(names nss.System, name string, lookupEnv func(string) (string, bool)) (string, bool) {
	var account nss.Entry
	if name != "" {
		account = names.Open("passwd").ByName(context.Background(), name)
	} else if home, ok := lookupEnv("HOME"); ok {
		return home, true
	} else {
		account = names.Open("passwd").ByID(context.Background(), uint32(os.Getuid()))
	}
	return account.Text(nss.PasswdHome), account != nil
}
