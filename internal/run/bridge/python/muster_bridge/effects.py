# SPDX-License-Identifier: GPL-3.0-or-later
"""The methods by which an action plugin sets variables and adds to the inventory, from ansible-core 2.21."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail

LAYERS = {"CACHEABLE_FACT": "facts", "INCLUDE_VARS": "included", "EPHEMERAL_FACT": "set", "REGISTER_VARS": "registered"}


class Effects:
    """Takes the place of those methods in a plugin, and gathers their calls as keys of its result."""

    def __init__(self, plugin: Any, variables: dict[str, Any]) -> None:
        self._variables = variables
        self.keys: dict[str, Any] = {}
        if hasattr(plugin, "register_host_variables"):
            plugin.register_host_variables = self._register_host_variables
            plugin.add_host, plugin.add_group = self._add_host, self._add_group

    def _register_host_variables(self, variables: dict[str, Any], layer: Any = None) -> None:
        name = LAYERS[layer.name] if layer else "registered"
        self.keys.setdefault("_ansible_variables", {})[name] = variables
        if name == "facts":
            self.keys["_ansible_facts_cacheable"] = True

    def _add_host(
        self, host_name: str, *, host_vars: dict[str, Any] | None = None, parent_group_names: list[str] | None = None
    ) -> bool:
        given, groups, hostvars = host_vars or {}, parent_group_names or [], self._variables["hostvars"]
        self._add(add_host={"host_name": host_name, "groups": groups, "host_vars": given})
        if host_name not in hostvars:
            return True
        known = hostvars.raw_get(host_name)
        return not set(groups) <= set(known["group_names"]) or any(known.get(name) != given[name] for name in given)

    def _add_group(self, group_name: str, *, parent_group_names: list[str] | None = None) -> bool:
        self._add(add_group=group_name, parent_groups=parent_group_names or [])
        return not {group_name, *(parent_group_names or ())} <= {"all", *self._variables["group_names"]}

    def _add(self, **keys: object) -> None:
        if self.keys.keys() & {"add_host", "add_group"}:
            raise AnsibleActionFail("Under muster, an action plugin can add only one host or group in each call.")
        self.keys.update(keys)
