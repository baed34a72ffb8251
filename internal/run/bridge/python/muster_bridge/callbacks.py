# SPDX-License-Identifier: GPL-3.0-or-later
"""Callback plugins, fed from muster's events."""

from __future__ import annotations

import contextlib
import functools
import io
from typing import Any

from ansible import constants, context
from ansible.executor.stats import AggregateStats
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.inventory.host import Host
from ansible.playbook import Playbook
from ansible.playbook.included_file import IncludedFile
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.utils import color
from ansible.utils.context_objects import CLIArgs
from ansible.utils.display import Display

from . import core
from .call import Call
from .tasks import make_play, make_task

BANNER_WIDTH = 79
PLAY_HOSTS = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch")


def follow(call: Call, params: dict[str, Any]) -> list[str]:
    """Pass one event on, and return what the plugins wrote to stdout and to stderr."""
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        getattr(_audience(), params.pop("event"))(call, **params)
    return [out.getvalue(), err.getvalue()]


@functools.cache
def _audience() -> Audience:
    return Audience()


class Audience:
    """Each public method is an event of callbacks.go."""

    def __init__(self) -> None:
        self._manager: Any = None
        self._play: Any = Play()
        self._tasks: dict[int, Any] = {}
        self._host = functools.lru_cache(maxsize=None)(Host)

    def load(self, call: Call, stdout: str, enabled: list[str], colored: bool, command_line: dict[str, Any]) -> None:
        del Display().display  # here ansible-core's own prints, into the text that `follow` returns
        Display().columns, color.ANSIBLE_COLOR = BANNER_WIDTH, colored
        context.CLIARGS = CLIArgs({**context.CLIARGS, **command_line})
        constants.CALLBACKS_ENABLED, constants.DEFAULT_STDOUT_CALLBACK = enabled, stdout or "default"
        self._manager = TaskQueueManager(call.source, call.source, call.loader, passwords={})
        self._manager.load_callbacks()
        if not stdout:
            core.silence_stdout_callback(self._manager)

    def plain(self, call: Call, method: str) -> None:
        self._manager.send_callback(method)

    def playbook(self, call: Call, path: str) -> None:
        playbook = Playbook(call.loader)
        playbook._file_name, playbook._basedir = path, call.loader.get_basedir()
        self._manager.send_callback("v2_playbook_on_start", playbook)

    def play(self, call: Call, play: dict[str, Any], hosts: list[str]) -> None:
        self._play, self._tasks = make_play(play, call), {}
        self._play.magic_vars.update(dict.fromkeys(PLAY_HOSTS, hosts))
        for plugin in self._manager._callback_plugins:
            plugin.set_play_context(PlayContext(self._play))
        self._manager.send_callback("v2_playbook_on_play_start", self._play)

    def task(self, call: Call, task: dict[str, Any]) -> None:
        if task["handler"]:
            self._manager.send_callback("v2_playbook_on_handler_task_start", self._task(call, task))
        else:
            self._manager.send_callback("v2_playbook_on_task_start", self._task(call, task), is_conditional=False)

    def host(self, call: Call, task: dict[str, Any], host: str) -> None:
        self._manager.send_callback("v2_runner_on_start", self._host(host), self._task(call, task))

    def notify(self, call: Call, task: dict[str, Any], host: str) -> None:
        handler = make_task(task, self._play, call)
        self._manager.send_callback("v2_playbook_on_notify", handler, self._host(host))

    def result(
        self, call: Call, method: str, task: dict[str, Any], host: str, data: dict[str, Any], ignored: bool
    ) -> None:
        result = core.task_result(self._host(host), self._task(call, task), data)
        extra = {"ignore_errors": ignored} if method == "v2_runner_on_failed" else {}
        self._manager.send_callback(method, result, **extra)

    def include(self, call: Call, task: dict[str, Any], path: str, hosts: list[str], variables: dict[str, Any]) -> None:
        included = IncludedFile(path, {}, variables, self._task(call, task))
        included._hosts = [self._host(host) for host in hosts]
        self._manager.send_callback("v2_playbook_on_include", included)

    def stats(self, call: Call, hosts: dict[str, dict[str, int]], custom: dict[str, Any]) -> None:
        stats = AggregateStats()
        stats.custom = custom
        for host, counts in hosts.items():
            stats.processed[host] = 1
            for counter, count in counts.items():
                if count:
                    getattr(stats, counter)[host] = count
        self._manager.send_callback("v2_playbook_on_stats", stats)

    def _task(self, call: Call, described: dict[str, Any]) -> Any:
        if described["id"] not in self._tasks:
            self._tasks[described["id"]] = make_task(described, self._play, call)
        task = self._tasks[described["id"]]
        task.adopt(described)
        return task
