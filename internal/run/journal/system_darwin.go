package journal

import "golang.org/x/sys/unix"

func keyringKey() (string, error) { return "", errNoKey }

// bootID is another after each restart of the machine.
func bootID() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
}
