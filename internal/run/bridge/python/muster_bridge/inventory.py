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
    data = InventoryData()
    fill(data, params["so_far"])
    hosts, groups = ({one["name"]: one["vars"] for one in params["so_far"][kind]} for kind in ("hosts", "groups"))
    data.current_source = source
    inventory_plugins.load_extra_vars = lambda _: call.source.extra_vars
    plugin.parse(data, call.loader, source, cache=params["cache"])
    if getattr(plugin, "_cache", None) is not None and hasattr(plugin, "update_cache_if_changed"):
        plugin.update_cache_if_changed()
    listing = {name: _describe(group, groups.get(name, {})) for name, group in data.groups.items()}
    listing["all"]["hosts"] = list(data.hosts)
    listing["_meta"] = {
        "hostvars": {name: _added(host.vars, hosts.get(name, {})) for name, host in data.hosts.items()}
    }
    return {"listing": listing, "trusted": getattr(plugin, "trusted_by_default", False)}


def fill(data: InventoryData, described: dict[str, Any]) -> None:
    """Add the hosts and groups that muster has described, and give them their variables."""
    for host in described["hosts"]:
        data.add_host(host["name"])
        data.hosts[host["name"]].vars = dict(host["vars"])
    for group in described["groups"]:
        data.add_group(group["name"])
        data.groups[group["name"]].vars = dict(group["vars"])
        data.groups[group["name"]].set_priority(group["priority"])
    for group in described["groups"]:
        for child in group["children"]:
            data.groups[group["name"]].add_child_group(data.groups[child])
        for host in group["hosts"]:
            data.groups[group["name"]].add_host(data.hosts[host])


def _describe(group: Group, before: dict[str, Any]) -> dict[str, Any]:
    variables = _added(group.vars, before)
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
