// Package builtin lists the native modules.
package builtin

import (
	"sync"

	"muster/internal/host/forkserver"
	"muster/internal/host/module"
	"muster/internal/host/module/accounts"
	"muster/internal/host/module/apt"
	"muster/internal/host/module/archive"
	"muster/internal/host/module/async"
	"muster/internal/host/module/command"
	"muster/internal/host/module/depot"
	"muster/internal/host/module/dnf"
	"muster/internal/host/module/edit"
	"muster/internal/host/module/facts"
	"muster/internal/host/module/files"
	"muster/internal/host/module/firewall"
	"muster/internal/host/module/git"
	"muster/internal/host/module/hook"
	"muster/internal/host/module/images"
	"muster/internal/host/module/network"
	"muster/internal/host/module/packagefacts"
	"muster/internal/host/module/pip"
	"muster/internal/host/module/rpm"
	"muster/internal/host/module/rpm/solv"
	"muster/internal/host/module/rpmkey"
	"muster/internal/host/module/rsync"
	"muster/internal/host/module/services"
	"muster/internal/host/module/system"
	"muster/internal/host/module/unit"
	"muster/internal/host/module/yumrepo"
	"muster/internal/host/module/zypper"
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
	rpms := new(rpm.Database)
	packages := dnf.Memory{Installed: rpms, Offered: new(solv.Cache)}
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
		dnf.Dnf(packages), dnf.Dnf5(packages),
		packagefacts.Module(rpms),
		services.Service(),
		services.Systemd(),
		services.SystemdService(),
		services.ServiceFacts(),
		apt.Repository(),
		apt.Deb822Repository(),
		apt.Debconf(),
		apt.Selections(),
		yumrepo.Repository(),
		rpmkey.Key(rpms),
		zypper.Zypper(rpms),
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
		network.Connect(), git.Supply(), depot.HandIn(), images.Inspect(), images.Load(), hook.Hold(),
		apt.Surveyor(), dnf.Surveyor(packages), pip.Surveyor(), async.Echo(),
	}
}
