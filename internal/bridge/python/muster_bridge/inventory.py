# SPDX-License-Identifier: GPL-3.0-or-later
"""Inventory and vars plugins."""

from __future__ import annotations

from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.inventory.data import InventoryData
from ansible.inventory.group import Group
from ansible.inventory.host import Host
from ansible.plugins.loader import inventory_loader, vars_loader
from ansible.utils.vars import combine_vars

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
    plugin.parse(data, call.loader, source, cache=True)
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


def plugin_vars(call: Call, params: dict[str, Any]) -> object:
    """Return what the vars plugins lay over the files of group_vars and host_vars, which muster reads itself."""
    entities = [Group(name) for name in params["groups"]]
    if params["host"]:
        entities = [Host(params["host"])]
        entities[0].vars.update(params["host_vars"])
    combined: dict[str, Any] = {}
    for plugin in _enabled_vars_plugins():
        if not plugin._original_path.endswith("/ansible/plugins/vars/host_group_vars.py"):
            combined = combine_vars(combined, plugin.get_vars(call.loader, params["dir"], entities))
        elif combined:
            for name in plugin.get_vars(call.loader, params["dir"], entities):
                combined.pop(name, None)
    return combined


def _enabled_vars_plugins() -> list[Any]:
    named = [plugin for name in constants.VARIABLE_PLUGINS_ENABLED if name and (plugin := vars_loader.get(name))]
    named_paths = {plugin._original_path for plugin in named}
    by_path = {
        plugin._original_path: plugin
        for plugin in (*filter(None, vars_loader.all()), *named)
        if plugin._original_path in named_paths or not _needs_enabling(plugin)
    }
    return list(by_path.values())


def _needs_enabling(plugin: object) -> bool:
    return bool(getattr(plugin, "REQUIRES_ENABLED", getattr(plugin, "REQUIRES_WHITELIST", False)))
