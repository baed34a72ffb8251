# SPDX-License-Identifier: GPL-3.0-or-later
"""One plugin of each kind, for site.yml. The file is linked into each plugin folder as trial.py."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from ansible import template
from ansible.errors import AnsibleActionFail
from ansible.plugins import action, cache, callback, inventory, lookup
from ansible.plugins.vars import BaseVarsPlugin


def _note(name: str, line: str) -> None:
    with Path(name).open("a") as file:
        print(line, file=file)


class FilterModule:
    def filters(self) -> dict[str, Any]:
        return {"trial": lambda data, key: data[key]}


class TestModule:
    def tests(self) -> dict[str, Any]:
        return {"trial": lambda number: number == 2}


class LookupModule(lookup.LookupBase):
    def run(self, terms: list[str], variables: object = None) -> list[object]:
        return [self._templar.template(template.trust_as_template(f"{{{{ {term} }}}}")) for term in terms]


class ActionModule(action.ActionBase):
    def run(self, tmp: object = None, task_vars: object = None) -> Any:
        super().run(tmp, task_vars)
        if self._task.args:
            raise AnsibleActionFail("refused")
        token = self._low_level_execute_command("echo Xq7-other-token")["stdout"].strip()
        return self._execute_module("trial_module", {"token": token}, task_vars=task_vars)


class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader: object, path: str, entities: object) -> dict[str, bool]:
        return {"from_vars": True}


class InventoryModule(inventory.BaseInventoryPlugin):
    NAME = "trial"

    def parse(self, inventory: Any, loader: object, path: str, cache: bool = True) -> None:
        inventory.add_host("solo", inventory.add_group("listed"))
        inventory.set_variable("solo", "from_inventory", True)


class CacheModule(cache.BaseCacheModule):
    def set(self, key: str, value: object) -> None:
        _note("cached", key)

    def contains(self, key: str) -> bool:
        return False

    get = keys = delete = flush = copy = contains


class CallbackModule(callback.CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_NAME = "trial"

    def v2_playbook_on_play_start(self, play: Any) -> None:
        for host in play.get_variable_manager()._inventory.get_hosts("listed"):
            host.set_variable("from_callback", True)

    def v2_runner_on_ok(self, result: Any) -> None:
        _note("heard", f"ok {result.task_name} {result.result}")

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        _note("heard", f"failed {result.task_name}")
