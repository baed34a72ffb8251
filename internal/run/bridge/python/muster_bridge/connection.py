# SPDX-License-Identifier: GPL-3.0-or-later
"""A connection plugin with its real options, whose traffic goes through muster's session."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants
from ansible.playbook.play_context import PlayContext
from ansible.plugins.loader import become_loader, connection_loader

from .link import Link


class Relay:
    """Replaces the methods of a connection that would reach the host."""

    def __init__(self, link: Link, direct: bool) -> None:
        self.link = link
        # A direct relay leaves modules to ansible-core, which copies them over and starts them itself.
        self.direct = direct
        self._elevate = False

    def build_become_command(self, cmd: str, shell: object) -> str:
        """muster escalates by itself, so this only notes that the next command needs it."""
        self._elevate = True
        return cmd

    def exec_command(self, cmd: str, in_data: bytes | None = None, sudoable: bool = True) -> tuple[int, bytes, bytes]:
        become, self._elevate = self._elevate, False
        done = self.link.ask("exec", command=cmd, stdin=in_data, become=become)
        return done["rc"], _raw(done["stdout"]), _raw(done["stderr"])

    def put_file(self, in_path: str, out_path: str) -> None:
        self.link.ask("put", local=os.path.abspath(in_path), remote=out_path)

    def fetch_file(self, in_path: str, out_path: str) -> None:
        self.link.ask("fetch", remote=in_path, local=os.path.abspath(out_path))

    def reset(self) -> None:
        self.link.ask("reset")

    def close(self) -> None:
        """The session outlives the task."""


def _raw(text: str) -> bytes:
    return str.encode(text, errors="surrogateescape")


def play_context(target: dict[str, Any], task: Any) -> PlayContext:
    context = PlayContext()
    for name, setting in target["context"].items():
        setattr(context, name, setting)
    context.check_mode, context.diff, context.no_log = task.check_mode, task.diff, task.no_log
    return context


def connect(relay: Relay, target: dict[str, Any], context: PlayContext) -> Any:
    # muster has container connections of its own, whose collections need not be installed.
    name = context.connection if connection_loader.has_plugin(context.connection) else "ssh"
    connection = connection_loader.get(name, context, None)
    for method in ("exec_command", "put_file", "fetch_file", "reset", "close"):
        setattr(connection, method, getattr(relay, method))
    connection._connect = lambda: connection
    connection._connected, connection.muster_relay = True, relay
    plugins = {"connection": connection, "shell": connection._shell}
    if context.become:
        plugins["become"] = become = become_loader.get(context.become_method)
        become.build_become_command = relay.build_become_command
        connection.set_become_plugin(become)
    names = [
        name for kind, plugin in plugins.items() for name in constants.config.get_plugin_vars(kind, plugin._load_name)
    ]
    variables = {**target["variables"], **relay.link.ask("acting_variables", names=names)}
    for plugin in plugins.values():
        plugin.set_options(var_options=variables)
    return connection
