# SPDX-License-Identifier: GPL-3.0-or-later
"""Inventory plugins."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.inventory.group import Group
from ansible.plugins import inventory as inventory_plugins
from ansible.plugins.loader import inventory_loader

from .call import Call

# muster sets these for each host that it is told of.
SOURCE_VARIABLES = ("inventory_file", "inventory_dir")


def parse(call: Call, params: dict[str, Any]) -> object:
    """Return what a plugin adds to the inventory so far, in the layout of an inventory script."""
    plugin, source = inventory_loader.get(params["plugin"]), params["source"]
    if plugin is None:
        raise AnsibleError(f"inventory config '{source}' specifies unknown plugin '{params['plugin']}'")
    if not plugin.verify_file(source):
        return None
    data = _rebuild(params["hosts"], params["groups"])
    data.current_source = source
    inventory_plugins.load_extra_vars = lambda _: call.source.extra_vars
    plugin.parse(data, call.loader, source, cache=params["cache"])
    if getattr(plugin, "_cache", None) is not None and hasattr(plugin, "update_cache_if_changed"):
        plugin.update_cache_if_changed()
    listing = {name: _describe(group, params["groups"].get(name, {})) for name, group in data.groups.items()}
    listing["all"]["hosts"] = list(data.hosts)
    listing["_meta"] = {
        "hostvars": {name: _added(host.vars, params["hosts"].get(name, {})) for name, host in data.hosts.items()}
    }
    return {"listing": listing, "trusted": getattr(plugin, "trusted_by_default", False)}


def _rebuild(hosts: dict[str, Any], groups: dict[str, Any]) -> InventoryData:
    data = InventoryData()
    for name, variables in hosts.items():
        data.add_host(name)
        data.hosts[name].vars.update(variables)
    for name, group in groups.items():
        data.add_group(name)
        data.groups[name].vars.update(group["vars"])
    for name, group in groups.items():
        for child in group["children"]:
            data.groups[name].add_child_group(data.groups[child])
        for host in group["hosts"]:
            data.groups[name].add_host(data.hosts[host])
    return data


def _describe(group: Group, before: dict[str, Any]) -> dict[str, Any]:
    variables = _added(group.vars, before.get("vars", {}))
    if group.priority != 1:
        variables["ansible_group_priority"] = group.priority
    hosts, children = [host.name for host in group.hosts], [child.name for child in group.child_groups]
    return {"hosts": hosts, "children": children, "vars": variables}


def _added(variables: dict[str, Any], before: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value
        for name, value in variables.items()
        if name not in SOURCE_VARIABLES and (name not in before or before[name] is not value)
    }
