package pypath

import (
	"cmp"
	"os"
	"os/user"
	"strings"
)

// Expand replaces $VARIABLES, and then a leading ~ or ~user. What is not known stays as it is.
func Expand(path string, getenv func(string) string) string {
	if strings.Contains(path, "$") {
		path = os.Expand(path, func(name string) string { return cmp.Or(getenv(name), "$"+name) })
	}
	head, _, _ := strings.Cut(path, "/")
	if head == "~" && getenv("HOME") != "" {
		return getenv("HOME") + path[1:]
	}
	if name, ok := strings.CutPrefix(head, "~"); ok {
		account, err := user.Current()
		if name != "" {
			account, err = user.Lookup(name)
		}
		if err == nil {
			return account.HomeDir + path[len(head):]
		}
	}
	return path
}
