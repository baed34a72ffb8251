# SPDX-License-Identifier: GPL-3.0-or-later
"""Fact cache plugins."""

from __future__ import annotations

import functools
from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.loader import cache_loader

from .call import Call


@functools.cache
def _plugin(name: str) -> Any:
    plugin = cache_loader.get(name)
    if plugin is None:
        raise AnsibleError(f"Unable to load the cache plugin {name!r}.")
    return plugin


def use(call: Call, params: dict[str, Any]) -> object:
    plugin, host = _plugin(params["plugin"]), params["host"]
    if params["operation"] == "set":
        plugin.set(host, params["facts"])
    elif plugin.contains(host):
        try:
            return plugin.get(host) if params["operation"] == "get" else plugin.delete(host)
        except KeyError:
            pass  # it has just expired
    return None
