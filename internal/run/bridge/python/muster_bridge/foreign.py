# SPDX-License-Identifier: GPL-3.0-or-later
"""Connections that ansible-core opens itself, because muster lacks their connection or become plugin."""

from __future__ import annotations

import atexit
import os
from collections.abc import Iterable
from typing import Any

from ansible import constants
from ansible.errors import AnsibleError
from ansible.playbook.play_context import PlayContext
from ansible.plugins import loader as loaders

from .link import Link


class Connections:
    """Keeps the last connection open, so that the items of a loop share it."""

    def __init__(self) -> None:
        self._key: object = None
        self._open: Any = None

    def get(self, link: Link, params: dict[str, Any], context: PlayContext, names: Iterable[str]) -> Any:
        """`names` are those of the acting host's variables."""
        kind = loaders.connection_loader.get(context.connection, class_only=True)
        if kind is None:
            raise AnsibleError(f"the connection plugin '{context.connection}' was not found")
        context.shell = link.ask("acting_variables", names=["ansible_shell_type"]).get("ansible_shell_type")
        key = (params["task"]["id"], kind, context.remote_addr, context.remote_user, context.port, context.shell)
        if key != self._key or not self._open.connected:
            self.close()
            self._open = loaders.connection_loader.get(
                context.connection, context, None, task_uuid=str(key[0]), ansible_playbook_pid=str(os.getpid())
            )
            self._key = key
            atexit.register(self.close)
        self._open._play_context = context
        _configure(self._open, link, params["target"]["variables"], names)
        return self._open

    def close(self) -> None:
        connection, self._open, self._key = self._open, None, None
        if connection is not None:
            atexit.unregister(self.close)
            connection.close()


def _configure(connection: Any, link: Link, defaults: dict[str, Any], names: Iterable[str]) -> None:
    context = connection._play_context
    plugins = {"connection": connection, "shell": connection._shell}
    if context.become:
        plugins["become"] = loaders.become_loader.get(context.become_method)
        if plugins["become"] is None:
            raise AnsibleError(
                f"Invalid become method specified, could not find matching plugin: '{context.become_method}'."
            )
    connection.set_become_plugin(plugins.get("become"))

    wanted = [
        name for kind, plugin in plugins.items() for name in constants.config.get_plugin_vars(kind, plugin._load_name)
    ]
    variables = {**defaults, **link.ask("acting_variables", names=[*wanted, "ansible_password"])}
    if getattr(connection, "allow_extras", False):
        prefix = f"ansible_{getattr(connection, 'extras_prefix', connection._load_name)}_"
        extras = [name for name in names if name.startswith(prefix) and name not in wanted]
        variables["_extras"] = link.ask("acting_variables", names=extras)
    for plugin in plugins.values():
        plugin.set_options(var_options=variables)
    # Older plugins read these from the play context.
    context.password, context.become_pass = variables.get("ansible_password"), variables.get("ansible_become_password")
