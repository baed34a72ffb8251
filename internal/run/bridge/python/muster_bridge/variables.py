# SPDX-License-Identifier: GPL-3.0-or-later
"""Variables that are fetched from muster, as they were written, when a plugin first reads them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from ansible.inventory.host import Host
from ansible.inventory.manager import InventoryManager
from ansible.vars.hostvars import HostVars

from . import core
from .link import Link


class VariableSource:
    """Stands in for the variable manager."""

    def __init__(self, link: Link, loader: Any) -> None:
        self._link, self._loader = link, loader
        self._known: dict[str, Variables] = {}
        self._hostvars = HostVars(self, self, loader)

    def variables(self, host: str | None = None) -> Variables:
        """Return the variables of the task, or those of the named host."""
        return Variables(self, host)

    def on_load(self, play: Any) -> None:
        """Hear of a play that ansible-core has loaded for a plugin."""

    def fetch(self, host: str | None, names: list[str] | None) -> dict[str, Any]:
        """Return those of the named variables that are defined, or all of them."""
        found: dict[str, Any] = self._link.ask("variables", host=host, names=names)
        special = {"hostvars": self._hostvars, "vars": self.variables(host), "omit": core.OMIT}
        if names is not None:
            found.update({name: special[name] for name in names if name in special})
        elif host is None:  # a host's listing leaves them out, or it would have no end
            found.update(special)
        return found

    @functools.cached_property
    def hosts(self) -> list[str]:
        """This and `get_host` are all that `hostvars` needs of an inventory."""
        return list(self._link.ask("hosts"))

    def get_host(self, name: str) -> Host | None:
        return Host(name) if name in self._known or self._link.ask("has_host", host=name) else None

    def get_vars(self, play: Any = None, host: Host | None = None, task: Any = None, **_: object) -> Variables:
        if host is None:
            found = self.variables()
        else:
            found = self._known.setdefault(host.name, self.variables(host.name))
        if play is None and task is None:
            return found
        own = {**(play.get_vars() if play else {}), **(task.vars if task else {})}
        found = found.copy()
        found.update({name: value for name, value in own.items() if name not in self.extra_vars})
        found.update(getattr(play, "magic_vars", {}), hostvars=self._hostvars)
        found["vars"] = found.copy()
        return found

    @functools.cached_property
    def extra_vars(self) -> dict[str, Any]:
        return dict(self._link.ask("extra_vars"))

    _extra_vars = property(lambda self: self.extra_vars)

    @functools.cached_property
    def _inventory(self) -> InventoryManager:
        """An inventory with the run's hosts and groups, for matching patterns."""
        inventory = self._empty_inventory()
        for group, members in self.variables().get("groups", {}).items():
            inventory.add_group(group)
            for member in members:
                inventory.add_host(member, group)
        inventory.reconcile_inventory()
        return inventory

    def _empty_inventory(self) -> InventoryManager:
        variables = self.variables()
        inventory = InventoryManager(self._loader, variables.get("ansible_inventory_sources"), parse=False)
        inventory.subset(variables.get("ansible_limit"))
        return inventory


class Variables(dict[str, Any]):
    """A dict, since plugins insist on one, that fills itself."""

    def __init__(self, source: VariableSource, host: str | None) -> None:
        super().__init__()
        self._source, self._host = source, host
        self._asked: set[object] = set()
        self._complete = False

    def _need(self, name: object) -> None:
        if not (name in self._asked or super().__contains__(name)) and isinstance(name, str):
            self._asked.add(name)
            super().update(self._source.fetch(self._host, [name]))

    def _need_all(self) -> None:
        if not self._complete:
            for name, value in self._source.fetch(self._host, None).items():
                if name not in self._asked:
                    super().setdefault(name, value)
            self._complete = True

    def __contains__(self, name: object) -> bool:
        self._need(name)
        return super().__contains__(name)

    def __getitem__(self, name: str) -> Any:
        self._need(name)
        return super().__getitem__(name)

    def __delitem__(self, name: str) -> None:
        self.pop(name)

    def get(self, name: str, default: Any = None) -> Any:
        self._need(name)
        return super().get(name, default)

    def pop(self, name: str, *default: Any) -> Any:
        self._need(name)
        self._asked.add(name)
        return super().pop(name, *default)

    def setdefault(self, name: str, default: Any = None) -> Any:
        self._need(name)
        return super().setdefault(name, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self.keys())

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return repr(dict(self.items()))

    def keys(self) -> Any:
        self._need_all()
        return super().keys()

    def values(self) -> Any:
        self._need_all()
        return super().values()

    def items(self) -> Any:
        self._need_all()
        return super().items()

    def copy(self) -> Variables:
        twin = Variables(self._source, self._host)
        twin._asked, twin._complete = set(self._asked), self._complete
        twin.update(iter(super().items()))
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: dict[int, Any]) -> Variables:
        twin = memo[id(self)] = self.copy()
        twin.update({name: deepcopy(value, memo) for name, value in super().items()})
        return twin

    def __or__(self, other: Any) -> Any:
        twin = self.copy()
        twin.update(other)
        return twin

    def __ror__(self, other: Any) -> Any:
        return {**other, **dict(self.items())}
