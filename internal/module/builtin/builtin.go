// Package builtin lists the native modules.
package builtin

import (
	"sync"

	"muster/internal/forkserver"
	"muster/internal/module"
	"muster/internal/module/accounts"
	"muster/internal/module/apt"
	"muster/internal/module/archive"
	"muster/internal/module/async"
	"muster/internal/module/command"
	"muster/internal/module/edit"
	"muster/internal/module/facts"
	"muster/internal/module/files"
	"muster/internal/module/firewall"
	"muster/internal/module/git"
	"muster/internal/module/images"
	"muster/internal/module/network"
	"muster/internal/module/pip"
	"muster/internal/module/rsync"
	"muster/internal/module/services"
	"muster/internal/module/system"
	"muster/internal/module/unit"
)

// Table maps full names to modules. The caller must not change it.
func Table() map[string]*module.Module { return table() }

var table = sync.OnceValue(func() map[string]*module.Module {
	byName := map[string]*module.Module{}
	for _, m := range modules() {
		byName[m.Name] = m
	}
	return byName
})

func modules() []*module.Module {
	return []*module.Module{
		// Everything that has no native version.
		forkserver.Module(),

		// The units of applications.
		unit.Read(), unit.Write(), unit.Lock(),

		// Background jobs.
		async.Status(),

		// Commands, accounts, packages, services and facts.
		system.Ping(),
		command.Command(),
		facts.Setup(),
		accounts.User(),
		accounts.Group(),
		accounts.Getent(),
		apt.Apt(),
		apt.PackageFacts(),
		services.Service(),
		services.Systemd(),
		services.SystemdService(),
		services.ServiceFacts(),
		apt.Repository(),
		apt.Deb822Repository(),
		apt.Debconf(),
		apt.Selections(),
		firewall.IPTables(),
		system.Timezone(),
		git.Git(),
		pip.Pip(),
		system.Cron(),
		system.Hostname(),
		system.Sysctl(),
		system.Mount(),
		system.Modprobe(),
		system.Alternatives(),

		// Files and the network.
		files.File(), files.Stat(), files.Copy(), files.Find(), files.Slurp(), files.Tempfile(), files.Assemble(),
		edit.Lineinfile(), edit.Blockinfile(), edit.Replace(), edit.INIFile(), edit.AuthorizedKey(), edit.KnownHosts(),
		network.GetURL(), network.URI(), network.WaitFor(), archive.Unarchive(), rsync.Synchronize(),

		// The host's half of central fetching.
		network.Connect(), images.Inspect(), images.Load(),
	}
}
