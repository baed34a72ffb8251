# SPDX-License-Identifier: GPL-3.0-or-later
"""The adapter for ansible-core 2.14 to 2.18, where any string not marked unsafe is a template."""

from __future__ import annotations

import traceback
from typing import Any

from ansible import errors
from ansible.executor.module_common import modify_module
from ansible.executor.task_result import TaskResult
from ansible.parsing.yaml.objects import AnsibleVaultEncryptedUnicode
from ansible.plugins.loader import lookup_loader
from ansible.template.vars import AnsibleJ2Vars
from ansible.utils.unsafe_proxy import AnsibleUnsafe, wrap_var
from ansible.vars.hostvars import HostVars
from jinja2 import Undefined, UndefinedError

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
    if isinstance(value, AnsibleVaultEncryptedUnicode):
        return wrap_var(value.data)
    return OMIT if isinstance(value, str) and value == OMIT else value


def load_playbook(loader: Any, path: str) -> object:
    return loader.load_from_file(path)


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


def apply_plugin(templar: Any, kind: str, name: str, value: object, args: list[Any], named: dict[str, Any]) -> object:
    environment = templar.environment
    template = environment.from_string("")
    context = template.new_context(AnsibleJ2Vars(templar, template.globals), shared=True)
    call = environment.call_filter if kind == "filter" else environment.call_test
    return call(name, value, args, named, context)


def run_lookup(templar: Any, loader: Any, name: str, terms: list[Any], options: dict[str, Any]) -> object:
    plugin = lookup_loader.get(name, loader=loader, templar=templar)
    return plugin.run(terms, variables=templar.available_variables, **options)


def wrap_module(**arguments: Any) -> tuple[bytes, str]:
    return modify_module(**arguments)[0], ""


def task_result(host: Any, task: Any, data: dict[str, Any]) -> Any:
    return TaskResult(host, task, data, task.dump_attrs())


def silence_stdout_callback(manager: Any) -> None:
    manager._stdout_callback.disabled = True


def set_resolved_action(task: Any, name: str) -> None:
    task.resolved_action = name


def new_secrets() -> list[str]:
    """These releases keep no list of secrets."""
    return []
