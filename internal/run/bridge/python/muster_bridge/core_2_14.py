# SPDX-License-Identifier: GPL-3.0-or-later
"""The adapter for ansible-core 2.14 to 2.18, where any string not marked unsafe is a template."""

from __future__ import annotations

import traceback
from typing import Any

from ansible import errors
from ansible.executor.module_common import modify_module
from ansible.executor.task_result import TaskResult
from ansible.parsing.yaml import objects
from ansible.plugins.loader import lookup_loader
from ansible.template import AnsibleUndefined
from ansible.template.vars import AnsibleJ2Vars
from ansible.utils.unsafe_proxy import AnsibleUnsafe, wrap_var
from ansible.vars.hostvars import HostVars, HostVarsVars
from jinja2 import Undefined, UndefinedError

from .lent import Failure

OMIT: Any = "__omit_place_holder__muster"


def trusted(text: str) -> str:
    return text


def unsafe(text: str) -> Any:
    return wrap_var(text)


def trust_of(text: str) -> str:
    if isinstance(text, AnsibleUnsafe):
        return "unsafe"
    return "trusted" if "{" in text else ""


def unwrap(value: object) -> object:
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    if isinstance(value, objects.AnsibleVaultEncryptedUnicode):
        return wrap_var(value.data)
    return OMIT if isinstance(value, str) and value == OMIT else value


def load_playbook(loader: Any, path: str) -> object:
    return loader.load_from_file(path)


def as_loaded(value: Any) -> Any:
    """Give data the types that it has when it comes from a YAML file, which some plugins look for."""
    if type(value) is dict:
        return objects.AnsibleMapping({key: as_loaded(item) for key, item in value.items()})
    if type(value) is list:
        return objects.AnsibleSequence(map(as_loaded, value))
    return objects.AnsibleUnicode(value) if type(value) is str else value


def line_of(mapping: Any) -> int:
    return int(getattr(mapping, "ansible_pos", ("", 0))[1])


def describe(error: BaseException) -> str:
    return str(error) or type(error).__name__


def is_undefined(error: BaseException) -> bool:
    return isinstance(error, (errors.AnsibleUndefinedVariable, UndefinedError))


def failure_result(error: Exception) -> dict[str, Any]:
    if isinstance(error, errors.AnsibleAction):
        return dict(error.result)
    if isinstance(error, errors.AnsibleError):
        return {"failed": True, "msg": str(error)}
    msg = f"Unexpected failure during module execution: {error}"
    return {"failed": True, "msg": msg, "exception": traceback.format_exc(), "stdout": ""}


def accept_variables(kind: type) -> None:
    """These releases template with any mapping, but 2.14's hostvars lists no host without an implicit localhost."""
    HostVars.__iter__ = lambda self: iter(self._inventory.hosts)
    HostVars.__len__ = lambda self: len(self._inventory.hosts)


def share_secrets(secrets: list[Any]) -> None:
    """These releases keep vault secrets in the data loader only."""


def failed_value(failure: Failure) -> object:
    return AnsibleUndefined(hint=failure.message, exc=UndefinedError if failure.undefined else errors.AnsibleError)


def host_variables(variables: Any, loader: Any) -> Any:
    return HostVarsVars(variables, loader)


def apply_plugin(templar: Any, kind: str, name: str, args: list[Any], named: dict[str, Any]) -> object:
    environment = templar.environment
    template = environment.from_string("")
    context = template.new_context(AnsibleJ2Vars(templar, template.globals), shared=True)
    call = environment.call_filter if kind == "filter" else environment.call_test
    result = call(name, args[0], args[1:], named, context)
    if isinstance(result, Undefined):
        return Failure(result._undefined_message, is_undefined(result._undefined_exception()))
    return result


def run_lookup(templar: Any, loader: Any, name: str, terms: list[Any], options: dict[str, Any]) -> object:
    plugin = lookup_loader.get(name, loader=loader, templar=templar)
    return plugin.run(terms, variables=templar.available_variables, **options)


def wrap_module(**arguments: Any) -> tuple[bytes, str]:
    return modify_module(**arguments)[0], ""


def task_result(host: Any, task: Any, data: dict[str, Any]) -> Any:
    return TaskResult(host, task, data, task.dump_attrs())


def callbacks_of(manager: Any) -> list[Any]:
    """List the loaded callback plugins, the one for stdout first."""
    return [manager._stdout_callback, *manager._callback_plugins]


def set_resolved_action(task: Any, name: str) -> None:
    task.resolved_action = name


def new_secrets() -> list[str]:
    """These releases keep no list of secrets."""
    return []
