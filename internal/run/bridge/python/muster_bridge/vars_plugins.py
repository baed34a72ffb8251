# SPDX-License-Identifier: GPL-3.0-or-later
"""Vars plugins, other than the one for group_vars and host_vars, which muster reads itself."""

from __future__ import annotations

import functools
import importlib
from typing import Any

from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.utils.vars import combine_vars
from ansible.vars.plugins import get_vars_from_path

from .call import Call

# Takes the place of a value from those files, to show where it outranks a plugin's.
FROM_FILES = object()


def run(call: Call, params: dict[str, Any]) -> object:
    """Return what the plugins lay over the files, at both of the stages that they may ask for."""
    _hide_file_values()
    entities = [Group(name) for name in params["groups"]]
    if params["host"]:
        host = Host(params["host"])
        host.vars.update(params["host_vars"])
        for group in entities:
            group.add_host(host)
        entities = [host]
    combined: dict[str, Any] = {}
    for stage in ("inventory", "task"):
        combined = combine_vars(combined, get_vars_from_path(call.loader, params["dir"], entities, stage))
    return {name: value for name, value in combined.items() if value is not FROM_FILES}


@functools.cache
def _hide_file_values() -> None:
    # The short name and the full one load a module each.
    for package in ("ansible", "ansible_collections.ansible.builtin"):
        plugin = importlib.import_module(f"{package}.plugins.vars.host_group_vars").VarsModule
        plugin.get_vars = functools.partialmethod(_names_only, plugin.get_vars)


def _names_only(plugin: object, get_vars: Any, *args: object, **named: object) -> dict[str, object]:
    return dict.fromkeys(get_vars(plugin, *args, **named), FROM_FILES)
