# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs a plugin in a fork, as Ansible does for each task, so that what it leaves in its classes and modules is lost."""

from __future__ import annotations

import os
import signal
import sys
from typing import Callable, NoReturn

from muster_host import zygote

from . import core
from .codec import Codec


def run(work: Callable[[], object]) -> object:
    """Return what `work` returns. The fork has the link to muster meanwhile; if it dies, so does this process."""
    reading, writing = os.pipe()
    sys.stdout.flush()
    pid = os.fork()
    if pid == 0:
        os._exit(zygote.exit_status_of(lambda: _report(work, writing)))
    os.close(writing)
    with open(reading, "rb") as pipe:
        line = pipe.readline()
    status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    if not line.endswith(b"\n"):
        _end_with(status)
    return Codec().decode(line)


def _report(work: Callable[[], object], descriptor: int) -> None:
    try:
        line = Codec().encode(work())
    except Exception as error:
        line = Codec().encode(core.failure_result(error))
    sys.stdout.flush()
    with open(descriptor, "wb") as pipe:
        pipe.write(line + b"\n")


def _end_with(status: int) -> NoReturn:
    if status < 0:
        signal.raise_signal(-status)
    os._exit(abs(status))
