package journal

import (
	"errors"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"
)

const keyName = "muster:journal"

// keyringKey returns the key that the kernel keeps for this user, making it if need be.
func keyringKey() (string, error) {
	id, err := unix.KeyctlSearch(unix.KEY_SPEC_USER_KEYRING, "user", keyName, 0)
	if errors.Is(err, unix.ENOKEY) {
		id, err = addKey()
	}
	if err != nil {
		return "", err
	}
	key := make([]byte, keySize)
	n, err := unix.KeyctlBuffer(unix.KEYCTL_READ, id, key, 0)
	if err == nil && n != keySize {
		err = errNoKey
	}
	return string(key), err
}

// addKey lets all the user's processes read the key, whichever session they are in. Only a process that possesses
// a key can say so, which is why it is made in a keyring of this thread.
func addKey() (id int, err error) {
	const allForPossessorAndUser = 0x3f3f0000
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if id, err = unix.AddKey("user", keyName, freshKey(), unix.KEY_SPEC_THREAD_KEYRING); err != nil {
		return 0, err
	}
	if err := unix.KeyctlSetperm(id, allForPossessorAndUser); err != nil {
		return 0, err
	}
	// Of two first runs at once, the later one takes the other's key. A link would replace that.
	const exclusively = 1
	_, _, errno := unix.Syscall6(unix.SYS_KEYCTL, unix.KEYCTL_MOVE, uintptr(id), keyring(unix.KEY_SPEC_THREAD_KEYRING), keyring(unix.KEY_SPEC_USER_KEYRING), exclusively, 0)
	if errno == unix.EOPNOTSUPP { // before Linux 5.3
		_, err = unix.KeyctlInt(unix.KEYCTL_LINK, id, unix.KEY_SPEC_USER_KEYRING, 0, 0)
	}
	if err != nil {
		return 0, err
	}
	return unix.KeyctlSearch(unix.KEY_SPEC_USER_KEYRING, "user", keyName, 0)
}

func keyring(id int) uintptr { return uintptr(id) }

// bootID is another after each restart of the machine.
func bootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
