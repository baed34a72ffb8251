# SPDX-License-Identifier: GPL-3.0-or-later
"""Task objects for plugins to read."""

from __future__ import annotations

from typing import Any

from ansible.playbook.block import Block
from ansible.playbook.play import Play
from ansible.playbook.role import Role
from ansible.playbook.task import Task

from . import core


class BridgedTask(Task):
    """A task that is already rendered, and was never loaded from a file."""

    muster: dict[str, Any]

    def get_search_path(self) -> list[str]:
        return list(self.muster["search_path"])

    def get_path(self) -> str:
        return str(self.muster["path"])

    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self.name or self.action)

    def copy(self, *args: Any, **kwargs: Any) -> Any:
        twin = super().copy(*args, **kwargs)
        twin.muster = self.muster
        return twin


def make_task(described: dict[str, Any], play: Play, loader: Any, variable_manager: Any) -> BridgedTask:
    role = None
    if described["role"]:
        role = Role(play=play)
        role._role_name, role._role_path = described["role"], described["role_path"]
    task = BridgedTask(block=Block(play=play, role=role), role=role)
    task.muster = described
    task._loader, task._variable_manager = loader, variable_manager
    for name, setting in described["keywords"].items():
        setattr(task, name, setting)
    core.set_resolved_action(task, described["resolved_action"])
    task._finalized = task._squashed = True
    return task
