# SPDX-License-Identifier: GPL-3.0-or-later
"""Action plugins, and modules for the hosts where muster cannot run them itself."""

from __future__ import annotations

import functools
from typing import Any, Callable

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader as loaders
from ansible.plugins.action import ActionBase
from ansible.template import Templar

from . import connection, core, foreign, isolation
from .call import Call
from .effects import Effects
from .tasks import make_play, make_task

_core_execute_module = ActionBase._execute_module
_foreign_connections = foreign.Connections()


def _execute_module(
    self: Any,
    module_name: str | None = None,
    module_args: dict[str, Any] | None = None,
    tmp: object = None,
    task_vars: dict[str, Any] | None = None,
    persist_files: bool = False,
    delete_remote_tmp: object = None,
    wrap_async: bool = False,
    **options: bool,
) -> Any:
    relay = getattr(self._connection, "muster_relay", None)
    # A plugin may have opened a connection of its own, as synchronize does to the controller.
    if relay is None or relay.direct:
        return _core_execute_module(
            self,
            module_name,
            module_args,
            task_vars=task_vars,
            persist_files=persist_files,
            wrap_async=wrap_async,
            **options,
        )
    environment: dict[str, object] = {}
    self._compute_environment_string(environment)
    result = relay.link.ask(
        "module",
        name=module_name or self._task.action,
        args=self._task.args if module_args is None else module_args,
        environment=environment,
        check=bool(self._task.check_mode),
        diff=bool(self._task.diff),
        become=bool(self._connection.become),
        background=bool(wrap_async),
        lenient=options.get("ignore_unknown_opts", False),
    )
    if wrap_async:
        self._connection._shell.tmpdir = None  # the job may still need its files
    return result


ActionBase._execute_module = _execute_module


def run_action(call: Call, params: dict[str, Any]) -> object:
    def run(plugin: Any, variables: dict[str, Any]) -> Any:
        effects = Effects(plugin, variables)
        result = plugin.run(task_vars=variables)
        return {**result, **effects.keys} if effects.keys else result

    return _run(call, params, False, run)


def run_module(call: Call, params: dict[str, Any]) -> object:
    def execute(plugin: Any, variables: dict[str, Any]) -> Any:
        variables.update(params["interpreters"])
        for delegated in variables.get("ansible_delegated_vars", {}).values():
            delegated.update(params["interpreters"])
        return plugin._execute_module(params["module"], task_vars=variables, wrap_async=bool(plugin._task.async_val))

    return _run(call, params, True, execute)


def _run(call: Call, params: dict[str, Any], direct: bool, work: Callable[[Any, dict[str, Any]], object]) -> object:
    templar = call.templar()
    variables = templar.available_variables
    task = make_task(params["task"], make_play(params["play"], call), call)
    if task.delegate_to:
        variables["ansible_delegated_vars"] = {task.delegate_to: call.source.variables(task.delegate_to)}
    try:
        opened = _open(call, params, task, variables, direct)
    except AnsibleError as error:
        return core.failure_result(error)
    if loaders.action_loader.get(params["plugin"], class_only=True) is None:
        raise AnsibleError(f"ansible-core could not load the action plugin {params['plugin']}")

    def attempt() -> object:
        plugin = loaders.action_loader.get(
            params["plugin"],
            task=task,
            connection=opened,
            play_context=opened._play_context,
            loader=call.loader,
            templar=templar,
            shared_loader_obj=loaders,
        )
        try:
            return work(plugin, variables)
        except AnsibleConnectionFailure as error:
            return {"unreachable": True, "msg": str(error)}
        except Exception as error:
            # What an action raises ends its task, past `until` and failed_when.
            return core.failure_result(error) | ({} if direct else {"_ansible_final": True})
        finally:
            plugin.cleanup()
            call.loader.cleanup_all_tmp_files()
            call.link.tell_secrets()  # a fork's would be lost with it

    # A foreign connection stays open for the next item of a loop, so its plugin cannot run in a fork.
    if not params.get("apart") or params["target"]["foreign"]:
        return attempt()
    _load_filters()
    return isolation.run(attempt)


def _open(call: Call, params: dict[str, Any], task: Any, variables: dict[str, Any], direct: bool) -> Any:
    context = connection.play_context(params["target"], task)
    if not params["target"]["foreign"]:
        return connection.connect(connection.Relay(call.link, direct), params["target"], context)
    names = variables["ansible_delegated_vars"][task.delegate_to] if task.delegate_to else variables
    return _foreign_connections.get(call.link, params, context, names)


@functools.cache
def _load_filters() -> None:
    """Spare each fork the loading of ansible-core's own filters and tests."""
    Templar(loader=DataLoader()).template(core.trusted("{{ 1 | ansible.builtin.bool is ansible.builtin.truthy }}"))
