# SPDX-License-Identifier: GPL-3.0-or-later
"""Play and task objects for plugins to read."""

from __future__ import annotations

import copy
import functools
from typing import Any

from ansible.playbook import Playbook
from ansible.playbook.block import Block
from ansible.playbook.handler import Handler
from ansible.playbook.play import Play
from ansible.playbook.role import Role
from ansible.playbook.task import Task

from . import core, written
from .call import Call

# These keywords reach a plugin as they were written.
PLAY_KEYWORDS = ("vars", "gather_facts", "serial", "become", "become_user", "remote_user", "connection", "order")
TASK_KEYWORDS = ("vars", "register", "loop", "poll", "retries", "delay", "run_once", "ignore_errors", "become")
LIST_KEYWORDS = ("when", "changed_when", "failed_when", "until", "notify", "tags", "vars_files")
STEP_LISTS = ("_pre_tasks", "_tasks", "_post_tasks", "_handlers", "_roles")


class BridgedPlay(Play):
    """A play that muster runs. Ansible loads its tasks only for a plugin that asks."""

    position = ""
    magic_vars: dict[str, Any]

    def get_path(self) -> str:
        return self.position

    def get_tasks(self) -> Any:
        return self._loaded.get_tasks()

    @functools.cached_property
    def _loaded(self) -> Any:
        loaded = Play.load(self._ds, self._variable_manager, self._loader) if self._ds else Play()
        self._variable_manager.on_load(loaded)
        return loaded

    def __getattr__(self, name: str) -> Any:
        """A keyword's value is stored under its name with an underscore before it."""
        if name in STEP_LISTS and "_ds" in vars(self):
            return getattr(self._loaded, name[1:])
        raise AttributeError(name)


class BridgedTask(Task):
    """A task that is already rendered."""

    muster: dict[str, Any]

    def adopt(self, described: dict[str, Any]) -> None:
        """Take on what muster says of the task now."""
        self.muster = described
        for name, setting in described["keywords"].items():
            setattr(self, name, setting)
        if described["loops"] and not getattr(self, "loop", None):
            self.loop = [None]  # plugins only ask whether there is one

    def get_search_path(self) -> list[str]:
        return list(self.muster["search_path"])

    def get_path(self) -> str:
        return str(self.muster["path"])

    def get_name(self, include_role_fqcn: bool = True) -> str:
        return str(self.muster["title"] or self.action)

    def copy(self, *args: Any, **kwargs: Any) -> Any:
        twin = super().copy(*args, **kwargs)
        twin.muster = self.muster
        return twin


class BridgedPlaybook(Playbook):
    """A playbook that muster runs. Ansible loads its plays only for a plugin that asks."""

    def __init__(self, path: str, call: Call) -> None:
        super().__init__(call.loader)
        del self._entries
        self._file_name, self._basedir, self._source = path, call.loader.get_basedir(), call.source

    @functools.cached_property
    def _entries(self) -> list[Any]:
        plays: list[Any] = Playbook.load(self._file_name, self._source, self._loader).get_plays()
        for play in plays:
            self._source.on_load(play)
        return plays


class BridgedHandler(BridgedTask, Handler):
    pass


def make_play(described: dict[str, Any], call: Call) -> BridgedPlay:
    play = BridgedPlay()
    play.position = described["path"]
    _fill(play, written.find(call.loader, play.position, ("hosts",)), PLAY_KEYWORDS, call)
    for name, setting in described["keywords"].items():
        setattr(play, name, setting)
    play.magic_vars = {"ansible_play_name": play.name}
    return play


def make_task(described: dict[str, Any], play: Play, call: Call) -> BridgedTask:
    role = None
    if described["role"]:
        role = Role(play=play)
        collection, _, role._role_name = described["role"].rpartition(".")
        role._role_collection, role._role_path = collection or None, described["role_path"]
    task = (BridgedHandler if described["handler"] else BridgedTask)(block=Block(play=play, role=role), role=role)
    source = written.find(call.loader, described["path"], (described["keywords"]["action"], "action", "local_action"))
    _fill(task, source, TASK_KEYWORDS, call)
    task.name = "" if source and not source.get("name") else described["title"].removeprefix(f"{described['role']} : ")
    task.adopt(described)
    core.set_resolved_action(task, described["resolved_action"])
    task._finalized = task._squashed = True
    return task


def _fill(step: Any, source: dict[str, Any], keywords: tuple[str, ...], call: Call) -> None:
    step._ds, step._loader, step._variable_manager = source, call.loader, call.source
    for name, setting in source.items():
        if name in LIST_KEYWORDS and setting is not None:
            setattr(step, name, list(setting) if isinstance(setting, list) else [setting])
        elif name in keywords and setting is not None:
            setattr(step, name, copy.copy(setting))  # the file is read once, and a plugin may change its step
