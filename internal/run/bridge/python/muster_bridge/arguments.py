# SPDX-License-Identifier: GPL-3.0-or-later
"""Gives `hostvars` and its kin the types that plugins know, while their content stays with muster."""

from __future__ import annotations

import functools
from collections.abc import Iterator, Mapping
from typing import Any, Callable

from ansible.parsing.dataloader import DataLoader
from ansible.vars.hostvars import HostVars

from . import core
from .lent import Failure, Part
from .link import Link
from .variables import VariableSource


class Members(Mapping[str, Any]):
    """A mapping whose members are fetched one by one, or together once it is listed."""

    def __init__(self, part: Part) -> None:
        self.part = part
        self._fetched: dict[str, Any] = {}

    @functools.cached_property
    def _listing(self) -> dict[str, Any]:
        listing: dict[str, Any] = self.part.ask("members", number=self.part.number)
        self._fetched = {**listing, **self._fetched}
        return listing

    def __getitem__(self, key: str) -> Any:
        if key not in self._fetched:
            found = isinstance(key, str) and self.part.ask("member", number=self.part.number, key=key)
            if not found:
                raise KeyError(key)
            self._fetched[key] = found[0]
        if isinstance(self._fetched[key], Part):
            self._fetched[key] = self._fetched[key].read()
        return self._fetched[key]

    def __contains__(self, key: object) -> bool:
        if key in self._fetched or not isinstance(key, str):
            return key in self._fetched
        return bool(self.part.ask("has_member", number=self.part.number, key=key))

    def __iter__(self) -> Iterator[str]:
        return iter(self._listing)

    def __len__(self) -> int:
        return len(self._listing)

    def __bool__(self) -> bool:
        return True


class Hosts:
    """All that `hostvars` needs of an inventory and of a variable manager."""

    def __init__(self, part: Part) -> None:
        self.part, self.hosts = part, Members(part)

    def get_host(self, name: str) -> Any:
        return self.hosts.get(name)

    def get_vars(self, host: Any, **_: object) -> Any:
        return core.behind(host)


def readers(link: Link) -> dict[str, Callable[[Any], object]]:
    """Say how each tag of a loan is decoded."""
    loader = DataLoader()

    def hostvars(number: int) -> object:
        hosts = Hosts(Part(number, link.ask))
        return HostVars(hosts, hosts, loader)

    return {
        "part": lambda number: Part(number, link.ask),
        "failure": lambda data: core.failed_value(Failure(*data)),
        "hostvars": hostvars,
        "host": lambda number: core.host_variables(Members(Part(number, link.ask)), loader),
        "vars": lambda _: VariableSource(link, loader).variables(),
    }
