# SPDX-License-Identifier: GPL-3.0-or-later
"""The private interfaces that are the same in every supported ansible-core."""

from __future__ import annotations

from typing import Any

from ansible.vars.hostvars import HostVars, HostVarsVars


def behind(mapping: object) -> Any:
    """Return what `hostvars`, or one host in it, reads from. Any other mapping has None."""
    if isinstance(mapping, HostVars):
        return mapping._inventory
    return mapping._vars if isinstance(mapping, HostVarsVars) else None


def data_of(inventory: Any) -> Any:
    return inventory._inventory


def selection_of(inventory: Any) -> dict[str, object]:
    """Return what narrows an inventory manager's answers to some of its hosts."""
    return {"limit": list(inventory._subset or ()), "batch": sorted(inventory._restriction or ())}
