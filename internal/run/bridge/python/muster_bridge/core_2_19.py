# SPDX-License-Identifier: GPL-3.0-or-later
"""The adapter for ansible-core 2.19 and 2.20, where only a string tagged as trusted is a template."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ansible import errors, template
from ansible._internal._datatag._tags import Origin
from ansible._internal._errors import _captured
from ansible._internal._templating import _jinja_bits, _jinja_common, _jinja_plugins, _transform, _utils
from ansible._internal._templating._errors import AnsibleTemplatePluginRuntimeError
from ansible._internal._templating._lazy_containers import _AnsibleLazyTemplateMixin
from ansible.errors import AnsibleError
from ansible.executor import task_result as _results
from ansible.executor.module_common import modify_module
from ansible.parsing.vault import VaultSecretsContext
from ansible.vars.hostvars import HostVarsVars

from .core_common import behind
from .lent import Failure, Part

OMIT: Any = _utils.Omit


def trusted(text: str) -> Any:
    return template.trust_as_template(text)


def unsafe(text: str) -> str:
    return text


def trust_of(text: str) -> str:
    return "trusted" if template.is_trusted_as_template(text) else ""


def unwrap(value: object) -> object:
    if isinstance(value, _jinja_common.Marker):
        raise value._as_exception()
    transform = _transform._type_transform_mapping.get(type(value))
    return transform(value) if transform else value


def load_playbook(loader: Any, path: str) -> object:
    return loader.load_from_file(path, trusted_as_template=True)


def as_loaded(value: Any) -> Any:
    """These releases load YAML as plain types."""
    return value


def line_of(mapping: Any) -> int:
    origin = Origin.get_tag(mapping)
    return int(origin.line_num) if origin else 0


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__


def describe(error: BaseException) -> str:
    """Return the plugin's own words; muster says which plugin it was."""
    wrapper = next((cause for cause in _causes(error) if isinstance(cause, AnsibleTemplatePluginRuntimeError)), None)
    error = (wrapper and wrapper.__cause__) or error
    return str(error) or type(error).__name__


def is_undefined(error: BaseException) -> bool:
    return any(isinstance(cause, errors.AnsibleUndefinedVariable) for cause in _causes(error))


def failure_result(error: Exception) -> dict[str, Any]:
    wrapper = AnsibleError("Task failed.")
    wrapper.__cause__ = error
    result: dict[str, Any] = {"failed": True, "msg": str(wrapper)}
    if isinstance(error, (errors.AnsibleActionFail, errors.AnsibleActionSkip, _captured.AnsibleCapturedError)):
        result.update(getattr(error, "result_contribution", {}), failed=not getattr(error, "omit_failed_key", False))
    return result


class _Rendered(Mapping[str, Any]):
    """Variables as a template sees them."""

    def __init__(self, variables: Mapping[str, Any]) -> None:
        self._variables = variables
        self._rendered: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self._rendered:
            self._rendered[name] = _AnsibleLazyTemplateMixin._try_create({name: self._variables[name]})[name]
        return self._rendered[name]

    def __contains__(self, name: object) -> bool:
        return name in self._variables

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)

    def __bool__(self) -> bool:
        return True


def accept_variables(kind: type) -> None:
    """Let templates read a mapping of the given type without copying it."""
    original = _jinja_bits._flatten_and_lazify_vars

    def flatten(mapping: Mapping[str, Any]) -> Iterable[Mapping[str, Any]]:
        if isinstance(mapping, _Rendered):
            return [mapping]
        return [_Rendered(mapping)] if isinstance(mapping, kind) else original(mapping)

    _jinja_bits._flatten_and_lazify_vars = flatten


def share_secrets(secrets: list[Any]) -> None:
    VaultSecretsContext.initialize(VaultSecretsContext(secrets))


def _marker(failure: Failure) -> object:
    if failure.undefined:
        return _jinja_bits._undef(failure.message)
    return _jinja_common.CapturedExceptionMarker(AnsibleError(failure.message))


# The core's lazy lists and dicts pass a member through this table when it is read, as they do to decrypt one.
_transform._type_transform_mapping.update({Part: Part.read, Failure: _marker})


def failed_value(failure: Failure) -> object:
    """A marker can be made only while a template is rendered, so that waits until the value is read."""
    return failure


def host_variables(variables: Any, loader: Any) -> Any:
    return HostVarsVars(variables, loader, "")


def _as_it_is(value: Any) -> object:
    """Copy a plugin's result without reading the parts of its arguments that it has not read itself."""
    if isinstance(value, _jinja_common.Marker):
        error = value._as_exception()
        return Failure(describe(error), is_undefined(error))
    if getattr(behind(value), "part", None):
        return value
    if not isinstance(value, (dict, list, tuple)):
        return _jinja_bits._finalize_template_result(value, _jinja_bits.FinalizeMode.TOP_LEVEL)
    stored = value._non_lazy_copy() if isinstance(value, _AnsibleLazyTemplateMixin) else value

    def member(key: Any) -> object:
        return stored[key] if isinstance(stored[key], (Part, Failure)) else _as_it_is(value[key])

    if isinstance(value, dict):
        return {key: member(key) for key in list(value)}
    items = [member(index) for index in range(len(value))]
    return tuple(items) if isinstance(value, tuple) else items


def _evaluate(templar: Any, call: str, args: list[Any], named: dict[str, Any]) -> object:
    """Return the result of a call before the core finishes it, which would render all that it holds."""
    results = []

    def keep(result: object) -> None:
        with _jinja_common.JinjaCallContext(accept_lazy_markers=True):
            results.append(_as_it_is(result))

    given = {"_muster_keep": keep, "_muster_query": _jinja_plugins._query, "_muster_args": args, "_muster_named": named}
    templar.evaluate_expression(trusted(f"_muster_keep({call})"), local_variables=given)
    return results[0]


def apply_plugin(templar: Any, kind: str, name: str, args: list[Any], named: dict[str, Any]) -> object:
    operator = "|" if kind == "filter" else "is"
    return _evaluate(templar, f"_muster_args[0] {operator} {name}(*_muster_args[1:], **_muster_named)", args, named)


def run_lookup(templar: Any, loader: Any, name: str, terms: list[Any], options: dict[str, Any]) -> object:
    return _evaluate(templar, "_muster_query(*_muster_args, **_muster_named)", [name, *terms], options)


def wrap_module(**arguments: Any) -> tuple[bytes, str]:
    built = modify_module(**arguments)
    return built.b_module_data, built.serialization_profile


def task_result(host: Any, task: Any, data: dict[str, Any]) -> Any:
    _captured.AnsibleActionCapturedError.normalize_result_exception(data)
    return _results._RawTaskResult(host, task, data, task.dump_attrs())


def callbacks_of(manager: Any) -> list[Any]:
    return list(manager._callback_plugins)


def set_resolved_action(task: Any, name: str) -> None:
    # 2.20 made it a property that cannot be set.
    setattr(task, "_resolved_action" if hasattr(task, "_resolved_action") else "resolved_action", name)


def new_secrets() -> list[str]:
    """These releases keep no list of secrets."""
    return []
