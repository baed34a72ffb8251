package module

import (
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// sparingInterval is how often a package manager is looked for while its end is awaited.
const sparingInterval = 100 * time.Millisecond

// IsPackageManager reports whether the program or module of this name leaves a host broken when it is stopped half-way.
func IsPackageManager(name string) bool {
	return slices.Contains([]string{
		"apk", "apt", "apt-get", "aptitude", "dpkg", "unattended-upgrade", "dnf", "microdnf", "tdnf", "yum", "rpm", "rpm-ostree",
		"zypper", "pacman", "emerge", "portage", "opkg", "xbps", "xbps-install", "snap", "flatpak", "pip",
	}, strings.TrimRight(name, "0123456789.-"))
}

// SignalGroup signals a process group, but not before it has stopped running a package manager.
func SignalGroup(leader int, signal syscall.Signal) error {
	for RunsPackageManager(leader) {
		time.Sleep(sparingInterval)
	}
	return syscall.Kill(-leader, signal)
}

type process struct{ parent, group int }

// RunsPackageManager reports whether one is in a process group, or descends from a process that is.
func RunsPackageManager(group int) bool {
	processes := listProcesses()
	for id := range processes {
		for ancestor, steps := processes[id], 0; ancestor != (process{}) && steps < len(processes); ancestor, steps = processes[ancestor.parent], steps+1 {
			if ancestor.group == group && isPackageManagerProcess(id) {
				return true
			}
		}
	}
	return false
}

// listProcesses finds none where there is no /proc.
func listProcesses() map[int]process {
	processes := map[int]process{}
	paths, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // the process may have ended
		// The state, the parent and the group follow the name, which may hold anything.
		if fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:])); len(fields) > 2 {
			id, _ := strconv.Atoi(filepath.Base(filepath.Dir(path)))
			parent, _ := strconv.Atoi(fields[1])
			group, _ := strconv.Atoi(fields[2])
			processes[id] = process{parent, group}
		}
	}
	return processes
}

// isPackageManagerProcess also knows one that an interpreter runs, as in `python3 -m pip` or `python3 /usr/bin/dnf`.
func isPackageManagerProcess(id int) bool {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(id) + "/cmdline")
	words := slices.DeleteFunc(strings.Split(string(line), "\x00"), func(word string) bool { return strings.HasPrefix(word, "-") })
	return slices.ContainsFunc(words[:min(2, len(words))], func(word string) bool { return IsPackageManager(filepath.Base(word)) })
}
