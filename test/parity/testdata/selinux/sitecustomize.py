# SPDX-License-Identifier: GPL-3.0-or-later
"""Plays the kernel's part of SELinux for Ansible's modules. See stand-in.sh."""

import ctypes
import errno
import importlib
import sys
from typing import Any

ctypes.CDLL("libselinux.so.1").set_selinuxmnt(b"/sys/fs/selinux")
sys.path.extend(sys.orig_argv[3:])  # what reference.py is about to add
selinux: Any = importlib.import_module("ansible.module_utils.compat.selinux")
read_label = selinux.lgetfilecon_raw


def label_or_blank(path: str) -> Any:
    """A real kernel gives every file a label. A blank one stands for whichever it would have chosen."""
    try:
        return read_label(path)
    except OSError as error:
        if error.errno not in (errno.ENODATA, errno.ENOTSUP):
            raise
        return [0, ":::"]


selinux.lgetfilecon_raw = label_or_blank
