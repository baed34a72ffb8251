# SPDX-License-Identifier: GPL-3.0-or-later
"""Callback plugins, fed from muster's events."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import io
import os
import re
from collections.abc import Iterator
from typing import Any

from ansible import constants, context
from ansible.executor.stats import AggregateStats
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.playbook.included_file import IncludedFile
from ansible.playbook.play import Play
from ansible.playbook.play_context import PlayContext
from ansible.plugins import callback
from ansible.utils import color
from ansible.utils.context_objects import CLIArgs
from ansible.utils.display import Display

from . import core, watch
from .call import Call, new_loader
from .link import Link
from .manager import Manager
from .tasks import BridgedPlaybook, make_play, make_task

BANNER_WIDTH = 79
PLAY_HOSTS = ("ansible_play_hosts_all", "ansible_play_hosts", "ansible_play_batch")


def follow(call: Call, params: dict[str, Any]) -> list[str]:
    """Pass one event on, and return what the plugins wrote to stdout and to stderr."""
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as err:
        audience = _audience(call.link)
        getattr(audience, params.pop("event"))(dataclasses.replace(call, source=audience.source), **params)
    return [out.getvalue(), err.getvalue()]


@functools.cache
def _audience(link: Link) -> Audience:
    return Audience(Manager(link, new_loader()))


class Audience:
    """Each public method is an event of callbacks.go."""

    def __init__(self, source: Manager) -> None:
        self.source = source
        self._manager: Any = None
        self._play: Any = Play()
        self._tasks: dict[int, Any] = {}
        self._host = source.host

    def load(self, call: Call, stdout: str, enabled: list[str], colored: bool, command_line: dict[str, Any]) -> None:
        del Display().display  # here ansible-core's own prints, into the text that `follow` returns
        Display().columns, color.ANSIBLE_COLOR = BANNER_WIDTH, colored
        context.CLIARGS = CLIArgs({**context.CLIARGS, **command_line})
        constants.CALLBACKS_ENABLED, constants.DEFAULT_STDOUT_CALLBACK = enabled, stdout or "default"
        self._manager = TaskQueueManager(call.source, call.source, call.loader, passwords={})
        self._manager.load_callbacks()
        shipped = os.path.dirname(callback.__file__)
        loaded = core.callbacks_of(self._manager)
        names = [one._load_name for one in loaded if not one._original_path.startswith(shipped)]
        self.source.plugins = [re.sub(r"^ansible_collections\.|plugins\.callback\.", "", name) for name in names]
        if not stdout:
            loaded[0].disabled = True

    def plain(self, call: Call, method: str) -> None:
        self._manager.send_callback(method)

    def playbook(self, call: Call, path: str, stale: bool) -> None:
        with self._starting(call, stale, None):
            self.source.of_playbook = []
            self._manager.send_callback("v2_playbook_on_start", BridgedPlaybook(path, call))

    def play(self, call: Call, play: dict[str, Any], hosts: list[str], stale: bool) -> None:
        with self._starting(call, stale, hosts):
            started = self._play = make_play(play, call)
            started.magic_vars.update(dict.fromkeys(PLAY_HOSTS, hosts))
            self._tasks, settings = {}, PlayContext(started)
            self.source.of_play = [
                watch.Watch("play", started.name, "variable", lambda: started.vars).settle(),
                watch.of_keywords("play", started.name, started, but=("vars",)),
                watch.of_keywords("play context", "", settings),
            ]
            for plugin in core.callbacks_of(self._manager):
                plugin.set_play_context(settings)
            self._manager.send_callback("v2_playbook_on_play_start", started)

    @contextlib.contextmanager
    def _starting(self, call: Call, stale: bool, hosts: list[str] | None) -> Iterator[None]:
        """What was changed before is too late, and what is changed now takes effect."""
        self.source.report_all()
        self.source.begin(stale, hosts, call.loader.get_basedir())
        self.source.at_start = True
        try:
            yield
            self.source.report_all()
        finally:
            self.source.at_start = False

    def task(self, call: Call, task: dict[str, Any]) -> None:
        started = self._task(call, task)
        keywords = watch.of_keywords("task", started.get_name(), started)
        if task["handler"]:
            self._manager.send_callback("v2_playbook_on_handler_task_start", started)
        else:
            self._manager.send_callback("v2_playbook_on_task_start", started, is_conditional=False)
        self.source.report([keywords])
        # This also finds what was changed as results came in. Looking after each would cost hosts times hosts.
        self.source.report_all()

    def host(self, call: Call, task: dict[str, Any], host: str) -> None:
        started = self._task(call, task)
        keywords = watch.of_keywords("task", started.get_name(), started)
        self._manager.send_callback("v2_runner_on_start", self._host(host), started)
        self.source.report([keywords, *self.source.of_host(host)])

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
