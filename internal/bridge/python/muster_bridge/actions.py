# SPDX-License-Identifier: GPL-3.0-or-later
"""Action plugins, and modules for the hosts where muster cannot run them itself."""

from __future__ import annotations

from typing import Any, Callable

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.playbook.play import Play
from ansible.plugins import loader as loaders
from ansible.plugins.action import ActionBase

from . import connection, core, foreign
from .call import Call
from .tasks import make_task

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
    return _run(call, params, False, lambda plugin, variables: plugin.run(task_vars=variables))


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
    task = make_task(params["task"], Play(), call.loader, call.source)
    if task.delegate_to:
        variables["ansible_delegated_vars"] = {task.delegate_to: call.source.variables(task.delegate_to)}
    context = connection.play_context(params["target"], task)
    if params["target"]["foreign"]:
        names = variables["ansible_delegated_vars"][task.delegate_to] if task.delegate_to else variables
        try:
            opened = _foreign_connections.get(call.link, params, context, names)
        except AnsibleError as error:
            return core.failure_result(error)
    else:
        opened = connection.connect(connection.Relay(call.link, direct), params["target"], context)
    plugin = loaders.action_loader.get(
        params["plugin"],
        task=task,
        connection=opened,
        play_context=context,
        loader=call.loader,
        templar=templar,
        shared_loader_obj=loaders,
    )
    if plugin is None:
        raise AnsibleError(f"ansible-core could not load the action plugin {params['plugin']}")
    try:
        return work(plugin, variables)
    except AnsibleConnectionFailure as error:
        return {"unreachable": True, "msg": str(error)}
    except Exception as error:
        return core.failure_result(error)
    finally:
        plugin.cleanup()
