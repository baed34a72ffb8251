# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds a play or a task as it is written in its file, for the keywords that muster's events do not carry."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ansible.errors import AnsibleError

from . import core

_by_file: dict[str, dict[int, list[dict[str, Any]]]] = {}


def find(loader: Any, position: str, keys: tuple[str, ...]) -> dict[str, Any]:
    """Return the mapping that starts at FILE:LINE and has one of the keys, or an empty one."""
    path, _, line = position.rpartition(":")
    if not path:
        return {}
    if path not in _by_file:
        _by_file[path] = _index(loader, path)
    return next((entry for entry in _by_file[path].get(int(line), []) if entry.keys() & keys), {})


def _index(loader: Any, path: str) -> dict[int, list[dict[str, Any]]]:
    by_line: dict[int, list[dict[str, Any]]] = {}
    try:
        data = core.load_playbook(loader, path)
    except AnsibleError:
        return by_line  # a task has removed or rewritten it
    for entry in _entries(data):
        by_line.setdefault(core.line_of(entry), []).append(entry)
    return by_line


def _entries(steps: object) -> Iterator[dict[str, Any]]:
    for entry in steps if isinstance(steps, list) else ():
        if isinstance(entry, dict):
            yield entry
            for section in ("pre_tasks", "tasks", "post_tasks", "handlers", "block", "rescue", "always"):
                yield from _entries(entry.get(section))
