# SPDX-License-Identifier: GPL-3.0-or-later
"""The adapter for ansible-core 2.22 and later, which list secrets for their display to mask. The rest is as in 2.21."""

from __future__ import annotations

from ansible.module_utils._internal._secrets import _secret_masker

from .core_2_21 import *  # noqa: F403

_registered = _secret_masker.track_new_secrets()


def new_secrets() -> list[str]:  # type: ignore[no-redef]
    return list(_registered.flush())
