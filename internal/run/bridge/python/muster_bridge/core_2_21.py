# SPDX-License-Identifier: GPL-3.0-or-later
"""The adapter for ansible-core 2.21, which holds results in objects and no longer in dicts. The rest is as in 2.19."""

from __future__ import annotations

from typing import Any

from ansible._internal._task import HostTaskResult, UnifiedTaskResult
from ansible.errors import AnsibleError

from .core_2_19 import *  # noqa: F403


def failure_result(error: Exception) -> dict[str, Any]:  # type: ignore[no-redef]
    wrapper = AnsibleError("Task failed.")
    wrapper.__cause__ = error
    made = UnifiedTaskResult.create_from_module_exception(wrapper, accept_result_contribution=True)
    return {key: item for key, item in made.as_result_dict().items() if key != "exception"}


def task_result(host: Any, task: Any, data: dict[str, Any]) -> Any:  # type: ignore[no-redef]
    return HostTaskResult(host=host, task=task, utr=UnifiedTaskResult.from_action_result_dict(data))
