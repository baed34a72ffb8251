# SPDX-License-Identifier: GPL-3.0-or-later
"""Filter, test and lookup plugins."""

from __future__ import annotations

from typing import Any

from ansible.plugins import loader as loaders

from . import core
from .call import Call


def exists(call: Call, params: dict[str, Any]) -> bool:
    try:
        return getattr(loaders, f"{params['kind']}_loader").get(params["name"]) is not None
    except KeyError:
        return False


def local_names(call: Call, params: dict[str, Any]) -> list[str]:
    """List the filters or tests that the given files define."""
    plugins = getattr(loaders, f"{params['kind']}_loader").all()
    return [plugin._load_name for plugin in plugins if plugin._original_path in params["files"]]


def apply(call: Call, params: dict[str, Any]) -> object:
    return core.apply_plugin(call.templar(), **params)


def lookup(call: Call, params: dict[str, Any]) -> object:
    return core.run_lookup(call.templar(), call.loader, **params)
