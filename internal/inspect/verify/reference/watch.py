# SPDX-License-Identifier: GPL-3.0-or-later
"""ansible-playbook, which also reports what each task was given and how it ended. See reports.go for the other end."""

from __future__ import annotations

import contextlib
import datetime
import functools
import json
import multiprocessing
import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, Callable

# ssh starts this file again to ask for a password, and this import then answers and exits.
from ansible.cli import CLI, playbook
from ansible.errors import AnsibleError
from ansible.executor.task_executor import TaskExecutor
from ansible.parsing.vault import PromptVaultSecret, VaultLib
from ansible.plugins import AnsibleJinja2Plugin
from ansible.plugins.action import ActionBase
from ansible.plugins.strategy import StrategyBase
from ansible.utils.display import Display

ORDERS, REPORTS = 3, 4
RESULT_KEYS = ("changed", "skipped", "failed", "failed_when_result", "unreachable", "msg", "diff")
SET_FACTS = ("ansible_interfaces", "ansible_virtualization_tech_guest", "ansible_virtualization_tech_host")
INCLUDES = ("include_tasks", "include_role", "include")
SET_FILTERS = ("union", "intersect", "difference", "symmetric_difference")


def around(owner: type, name: str) -> Callable[[Callable[..., Any]], None]:
    """Replace a method with a function that gets the original first."""

    def replace(function: Callable[..., Any]) -> None:
        original = getattr(owner, name)
        setattr(owner, name, lambda *args, **options: function(original, *args, **options))

    return replace


def plain(value: object) -> object:
    if value is None or isinstance(value, (bool, int, float, str)):
        return value
    if isinstance(value, bytes):
        return value.decode(errors="surrogateescape")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    # A vault's value is not a str, but acts as one.
    if isinstance(value, Iterable) and not hasattr(value, "casefold"):
        return [plain(item) for item in value]
    return str(value)


class Reports:
    """Lines of JSON, from the main process and from each worker that it forks."""

    def __init__(self) -> None:
        os.set_inheritable(REPORTS, False)
        self._lock = multiprocessing.get_context("fork").Lock()

    def send(self, **fields: object) -> None:
        line = json.dumps(plain(fields)) + "\n"
        with self._lock, open(REPORTS, "w", closefd=False) as pipe:
            pipe.write(line)


def place_of(task: Any) -> tuple[str, int]:
    path, _, line = task.get_path().rpartition(":")
    return os.path.realpath(path), int(line or 0)


def arguments(action: Any) -> object:
    args = action._task.args
    if action._task.action.endswith("set_fact"):
        # It renders the names itself, and reports a fault in one.
        with contextlib.suppress(AnsibleError):
            args = {action._templar.template(name): value for name, value in args.items()}
    return plain(args)


def watch_tasks(reports: Reports, may_run: Callable[[Any], bool]) -> None:
    # One entry for each item of the task that this worker runs.
    calls: list[dict[str, object]] = []

    @around(TaskExecutor, "run")
    def run_task(run: Any, executor: Any) -> Any:
        task = executor._task
        (path, line), name = place_of(task), task.get_name()
        calls.clear()
        outcome = run(executor)
        result = outcome if isinstance(outcome, dict) else outcome.as_result_dict()
        loop = bool(task.loop is not None and calls and result.get("results") and len(result["results"]) == len(calls))
        parts = zip(result["results"], calls) if loop else [(result, calls[-1] if calls else {})]
        items = [{"result": {key: part[key] for key in RESULT_KEYS if key in part}, **call} for part, call in parts]
        no_log = bool(task.no_log or any(call.get("no_log") for call in calls))
        reports.send(host=executor._host.name, path=path, line=line, name=name, loop=loop, no_log=no_log, items=items)
        return outcome

    @around(TaskExecutor, "_execute")
    def run_item(execute: Any, *args: Any, **options: Any) -> Any:
        calls.append({})
        return execute(*args, **options)

    def run_action(run: Any, action: Any, *args: Any, **options: Any) -> Any:
        task = action._task
        if "args" not in calls[-1]:
            if not task.check_mode and not may_run(task):
                calls[-1]["refused"] = True
                raise AnsibleError("muster verify has no consent to really run this task")
            calls[-1].update(args=arguments(action), delegate=task.delegate_to or "", no_log=bool(task.no_log))
        return steady_facts(run(*args, **options))

    @around(ActionBase, "__init__")
    def make_action(init: Any, action: Any, *args: Any, **options: Any) -> None:
        init(action, *args, **options)
        if calls:
            action.run = functools.partial(run_action, action.run, action)


def watch_vaults(reports: Reports) -> None:
    """Ansible may open a vault that muster does not, and its text must still be masked."""
    tell = functools.lru_cache(maxsize=None)(lambda text: reports.send(secret=text))

    @around(VaultLib, "decrypt_and_get_vault_id")
    def decrypt(original: Any, *args: Any, **options: Any) -> Any:
        opened = original(*args, **options)
        tell(opened[0])
        return opened


def give_answers(orders: dict[str, Any]) -> None:
    """Muster has asked for these already."""
    vaults = iter(orders["vaults"])
    CLI.ask_passwords = staticmethod(lambda: (orders["login"] or None, orders["become"] or None))
    CLI.build_vault_ids = staticmethod(lambda *_, **__: [vault["id"] + "@prompt" for vault in orders["vaults"]])
    PromptVaultSecret.ask_vault_passwords = lambda _: bytes.fromhex(next(vaults)["password"])

    @around(Display, "do_var_prompt")
    def ask(original: Any, display: Any, name: str, private: bool, prompt: str, *rest: Any) -> Any:
        *hashing, default, unsafe = rest
        question = (prompt or name) + ("" if default is None else f" [{default}]") + ": "
        typed = orders["replies"].get(question)
        answer = typed.pop(0) if typed else None
        # With no terminal, Ansible takes the default.
        if answer or default is None:
            default = answer
        return original(display, name, private, prompt, *hashing, default, unsafe)


def steady_sets() -> None:
    """The set filters give texts in another order in each process. Of those orders, take the one that muster has."""

    def in_order(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def ordered(environment: Any, a: Any, b: Any) -> Any:
            a, b = (list(side) if hasattr(side, "__next__") else side for side in (a, b))
            result = function(environment, a, b)
            if not isinstance(result, list) or all(isinstance(item, int) for item in result):
                return result
            try:
                rank = {item: i for i, item in reversed(list(enumerate([*a, *b])))}
            except TypeError:  # then no set was used
                return result
            return sorted(result, key=rank.__getitem__)

        return ordered

    @around(AnsibleJinja2Plugin, "__init__")
    def make_filter(init: Any, plugin: Any, function: Any) -> None:
        builtin = getattr(function, "__name__", "") in SET_FILTERS and "mathstuff" in function.__module__
        init(plugin, in_order(function) if builtin else function)


def steady_facts(result: Any) -> Any:
    """These facts are sets on the host, and so come in any order. Muster's are sorted."""
    facts = result.get("ansible_facts") if isinstance(result, dict) else None
    for name in SET_FACTS:
        if isinstance(facts, dict) and isinstance(facts.get(name), list):
            facts[name].sort(key=str)
    return result


def steady_hosts() -> None:
    """Hosts join a group, and a loop's includes are lined up, in the order that the workers end.

    One at a time, that is the play's order, as in muster.
    """

    @around(StrategyBase, "_queue_task")
    def queue(original: Any, strategy: Any, host: Any, task: Any, *args: Any, **options: Any) -> None:
        action = task.action.rpartition(".")[2]
        if action != "group_by" and not (action in INCLUDES and task.loop is not None):
            original(strategy, host, task, *args, **options)
            return
        throttle, task.throttle = task.throttle, 1
        original(strategy, host, task, *args, **options)
        task.throttle = throttle


def main() -> None:
    with open(ORDERS) as pipe:
        orders = json.load(pipe)
    allowed = {(place["path"], place["line"]) for place in orders["allowed"]}
    reports = Reports()
    watch_tasks(
        reports,
        lambda task: orders["allow_all"] or place_of(task) in allowed or task.action.endswith("validate_argument_spec"),
    )
    watch_vaults(reports)
    give_answers(orders)
    steady_sets()
    steady_hosts()
    reports.send(ready=True)
    playbook.main(sys.argv)


if __name__ == "__main__":
    main()
