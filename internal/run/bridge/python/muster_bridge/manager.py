# SPDX-License-Identifier: GPL-3.0-or-later
"""The variable manager and the inventory that callback plugins are given, and may change."""

from __future__ import annotations

import functools
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

from ansible.inventory.host import Host
from ansible.inventory.manager import InventoryManager

from . import core, inventory
from .link import Link
from .variables import Variables, VariableSource
from .watch import Watch, of_loaded_play


class Manager(VariableSource):
    """Lasts as long as the run, since plugins hold on to it. It tells muster what they change."""

    def __init__(self, link: Link, loader: Any) -> None:
        super().__init__(link, loader)
        self.plugins: list[str] = []
        # True while a playbook or a play starts.
        self.at_start = False
        # These watch the objects of the playbook and of the play.
        self.of_playbook: list[Watch] = []
        self.of_play: list[Watch] = []
        self._of_run: list[Watch] = []
        self._of_hosts: dict[str, Watch] = {}
        self._of_groups: dict[str, list[Watch]] = {}
        self._of_inventory: list[Watch] = []
        self._mirror: InventoryManager | None = None
        self._batch: list[str] | None = None
        self._loose: dict[str, Host] = {}
        self._of_loose: list[Watch] = []
        # What a plugin gives a host, until it is reported.
        self._vars_cache: dict[str, dict[str, Any]] = defaultdict(dict)
        self._nonpersistent_fact_cache: dict[str, dict[str, Any]] = defaultdict(dict)
        self._facts: dict[str, dict[str, Any]] = defaultdict(dict)

    def begin(self, stale: bool, batch: list[str] | None, basedir: str) -> None:
        """Catch up with the run. `stale` says that its inventory has changed."""
        self._known, self._batch = {}, batch
        self._loader.set_basedir(basedir)
        vars(self).pop("hosts", None)
        if self._mirror is not None:
            self._catch_up(self._mirror, stale)

    def on_load(self, play: Any) -> None:
        (self.of_playbook if self._batch is None else self.of_play).extend(of_loaded_play(play))

    def fetch(self, host: str | None, names: list[str] | None) -> dict[str, Any]:
        return {name: core.as_loaded(value) for name, value in super().fetch(host, names).items()}

    def get_vars(self, play: Any = None, host: Host | None = None, task: Any = None, **_: object) -> Variables:
        # The answer must show what the plugin has just changed.
        if self.at_start and self.report([*self._of_run, *self._group_watches(), *self.of_host(host and host.name)]):
            self._known = {}
        return super().get_vars(play, host, task)

    def set_host_variable(self, host: str, varname: str, value: object) -> None:
        self._vars_cache[str(host)][varname] = value

    def set_nonpersistent_facts(self, host: str, facts: dict[str, Any]) -> None:
        self._nonpersistent_fact_cache[str(host)].update(facts)

    def set_host_facts(self, host: str, facts: dict[str, Any]) -> None:
        self._facts[str(host)].update(facts)

    def clear_facts(self, hostname: str) -> None:
        self._tell([{"holder": "host", "owner": hostname, "kind": "variable set", "name": "ansible_facts"}])

    @functools.cached_property
    def extra_vars(self) -> dict[str, Any]:
        found = self.extra_vars = dict(self._link.ask("extra_vars"))
        self._of_run.append(Watch("run", "", "extra variable", lambda: self.extra_vars).settle())
        return found

    @property
    def _extra_vars(self) -> dict[str, Any]:
        return self.extra_vars

    @_extra_vars.setter
    def _extra_vars(self, replacement: dict[str, Any]) -> None:
        if replacement is not self.extra_vars:
            self.extra_vars = replacement

    @property
    def _inventory(self) -> InventoryManager:
        if self._mirror is None:
            self._mirror = self._empty_inventory()
            self._catch_up(self._mirror, True)
        return self._mirror

    def _catch_up(self, mirror: InventoryManager, stale: bool) -> None:
        if stale:
            described, data = self._link.ask("inventory"), core.data_of(mirror)
            # Only `meta: refresh_inventory` takes any away.
            for name in data.hosts.keys() - {host["name"] for host in described["hosts"]}:
                data.remove_host(data.hosts[name])
            for name in data.groups.keys() - {group["name"] for group in described["groups"]}:
                data.remove_group(name)
            inventory.fill(data, core.as_loaded(described))
            mirror.reconcile_inventory()
            self._of_hosts, self._of_groups = {}, {}
            for watch in [*self._host_watches(), *self._group_watches()]:
                watch.settle()
        mirror.remove_restriction()
        mirror.restrict_to_hosts(self._batch and [mirror.get_host(name) for name in self._batch] or None)
        mirror.clear_caches()
        self._of_inventory = [
            Watch("inventory", "", "host", lambda: dict.fromkeys(mirror.hosts, True)).settle(),
            Watch("inventory", "", "group", lambda: dict.fromkeys(mirror.groups, True)).settle(),
            Watch("inventory", "", "selection", lambda: core.selection_of(mirror)).settle(),
        ]

    def host(self, name: str) -> Host:
        """Return the host for an event. Until a plugin asks for the inventory, that is one without variables."""
        if self._mirror is not None and (host := self._mirror.get_host(name)):
            return host
        if name not in self._loose:
            loose = self._loose[name] = Host(name)
            self._of_loose.append(Watch("host", name, "variable", lambda: loose.vars))
        return self._loose[name]

    def of_host(self, name: str | None) -> list[Watch]:
        mirror = self._mirror
        if mirror is None or name is None or (host := mirror.get_host(name)) is None:
            return []
        if name not in self._of_hosts:
            self._of_hosts[name] = Watch("host", name, "variable", lambda: _own_variables(host))
        return [self._of_hosts[name]]

    def _host_watches(self) -> Iterator[Watch]:
        if self._mirror is not None:
            # The implicit localhost is listed nowhere.
            for name in [*self._mirror.hosts, getattr(self._mirror.localhost, "name", None)]:
                yield from self.of_host(name)

    def _group_watches(self) -> Iterator[Watch]:
        for name, group in self._mirror.groups.items() if self._mirror is not None else ():
            if name not in self._of_groups:
                self._of_groups[name] = _watch_group(group)
            yield from self._of_groups[name]

    def report_all(self) -> None:
        inventory = [*self._of_inventory, *self._group_watches(), *self._host_watches()]
        self.report([*self._of_run, *inventory, *self._of_loose, *self.of_playbook, *self.of_play])

    def report(self, watches: Iterable[Watch]) -> bool:
        """Tell muster of the changes, and return whether there were any."""
        changes = [change for watch in watches for change in watch.changes()]
        given = {"included variable": self._vars_cache, "set variable": self._nonpersistent_fact_cache}
        for kind, by_host in {**given, "fact": self._facts}.items():
            for host in list(by_host):
                changes += Watch("host", str(host), kind, by_host.pop(host).copy).changes()
        if changes:
            self._tell(changes)
        return bool(changes)

    def _tell(self, changes: list[dict[str, object]]) -> None:
        for change in changes:
            if change["kind"] == "keyword" and "value" in change:
                change["value"] = None  # muster only names it, and it may be no data at all
        self._link.ask("changes", changes=changes, at_start=self.at_start, plugins=self.plugins)


def _own_variables(host: Host) -> dict[str, Any]:
    """Leave out what ansible-core gives the implicit localhost, for which muster has its own settings."""
    given = {"ansible_connection": "local", "ansible_python_interpreter": sys.executable} if host.implicit else {}
    return {name: value for name, value in host.vars.items() if name not in given or given[name] != value}


def _watch_group(group: Any) -> list[Watch]:
    watches = [
        Watch("group", group.name, "variable", lambda: group.vars),
        Watch("group", group.name, "setting", lambda: {"priority": group.priority}),
        Watch("group", group.name, "child", lambda: {child.name: True for child in group.child_groups}),
    ]
    # Who is in these two follows from the others.
    if group.name not in ("all", "ungrouped"):
        watches.append(Watch("group", group.name, "host", lambda: {host.name: True for host in group.hosts}))
    return watches
