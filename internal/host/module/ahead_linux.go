package module

import "syscall"

const keepAccessTime = syscall.O_NOATIME
