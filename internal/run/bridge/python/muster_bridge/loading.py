# SPDX-License-Identifier: GPL-3.0-or-later
"""Imports a plugin, to learn before a run whether that works."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins import loader as loaders

from .call import Call


def load(call: Call, params: dict[str, Any]) -> None:
    if getattr(loaders, f"{params['kind']}_loader").get(params["name"], class_only=True) is None:
        raise AnsibleError("ansible-core finds no plugin of this name and kind in it")
