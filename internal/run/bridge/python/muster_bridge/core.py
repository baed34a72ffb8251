# SPDX-License-Identifier: GPL-3.0-or-later
"""Chooses the adapter for the installed ansible-core. Only the adapters know how its releases differ."""

from __future__ import annotations

from ansible import context
from ansible.plugins import loader
from ansible.release import __version__
from ansible.utils.context_objects import CLIArgs

from . import core_common

RELEASE = tuple(int(part) for part in __version__.split(".")[:2])

if RELEASE >= (2, 22):
    from . import core_2_22 as _adapter
elif RELEASE >= (2, 21):
    from . import core_2_21 as _adapter  # type: ignore[no-redef]
elif RELEASE >= (2, 19):
    from . import core_2_19 as _adapter  # type: ignore[no-redef]
else:
    from . import core_2_14 as _adapter  # type: ignore[no-redef]

behind = core_common.behind
data_of = core_common.data_of
selection_of = core_common.selection_of

OMIT = _adapter.OMIT
trusted = _adapter.trusted
unsafe = _adapter.unsafe
trust_of = _adapter.trust_of
unwrap = _adapter.unwrap
load_playbook = _adapter.load_playbook
as_loaded = _adapter.as_loaded
line_of = _adapter.line_of
describe = _adapter.describe
is_undefined = _adapter.is_undefined
failure_result = _adapter.failure_result
accept_variables = _adapter.accept_variables
share_secrets = _adapter.share_secrets
failed_value = _adapter.failed_value
host_variables = _adapter.host_variables
apply_plugin = _adapter.apply_plugin
run_lookup = _adapter.run_lookup
wrap_module = _adapter.wrap_module
task_result = _adapter.task_result
callbacks_of = _adapter.callbacks_of
set_resolved_action = _adapter.set_resolved_action
new_secrets = _adapter.new_secrets


def start() -> None:
    """Do what ansible-playbook does before it loads a plugin."""
    context.CLIARGS = CLIArgs(
        {"args": (), "check": False, "diff": False, "tags": ("all",), "skip_tags": (), "extra_vars": ()}
    )
    if RELEASE >= (2, 15):  # earlier ones do it on import
        loader.init_plugin_loader()
