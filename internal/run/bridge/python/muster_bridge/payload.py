# SPDX-License-Identifier: GPL-3.0-or-later
"""Has ansible-core gather a Python module and the module_utils that it imports."""

from __future__ import annotations

import ast
import base64
import io
import re
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible import constants, release
from ansible.errors import AnsibleError

from . import core
from .call import Call

CORE_PARENT = Path(release.__file__).parent.parent
ARCHIVE = re.compile(rb"UEsDB[A-Za-z0-9+/=]+")
IMPORT_NAME = re.compile(rb"(?:module_fqn|mod_name)='([\w.-]+)'")
# The core writes its own versions of these into every payload.
GENERATED = ("ansible/__init__.py", "ansible/module_utils/__init__.py")
ALWAYS_USED = (
    "ansible.modules",
    "ansible.module_utils.basic",
    "ansible.module_utils._internal._ansiballz._loader",
    "ansible.module_utils._internal._json._profiles._module_legacy_c2m",
    "ansible.module_utils._internal._json._profiles._module_legacy_m2c",
)


def build(call: Call, params: dict[str, Any]) -> dict[str, object]:
    path = params["path"]
    wrapper, profile = core.wrap_module(
        module_name=Path(path).stem,
        module_path=path,
        module_args={},
        templar=call.templar(),
        task_vars={"ansible_python_interpreter": "/usr/bin/python3"},
    )
    archive, name = ARCHIVE.search(wrapper), IMPORT_NAME.search(wrapper)
    if not archive or not name:
        raise AnsibleError(f"ansible-core {release.__version__} packs modules in a way that muster does not know")
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(archive[0]))) as packed:
        files = {member: packed.read(member) for member in packed.namelist()}
    stock = {member for member in files if member.startswith("ansible/") and (CORE_PARENT / member).is_file()}
    import_name = name[1].decode()
    return {
        "files": files,
        "name": import_name,
        "profile": profile,
        "preload": _preloadable(files[import_name.replace(".", "/") + ".py"], stock),
        "overrides": any(_differs(member, files[member]) for member in stock),
        "pythons": _pythons(),
    }


def _differs(member: str, content: bytes) -> bool:
    if member in GENERATED or not member.startswith("ansible/module_utils/"):
        return False
    return (CORE_PARENT / member).read_bytes() != content


def _preloadable(source: bytes, stock: set[str]) -> list[str]:
    """List the module's unconditional imports from the standard library and from the core's module_utils."""
    standard = getattr(sys, "stdlib_module_names", ())
    utilities = {member.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for member in stock}
    imported = [
        name for name in _imports(source) if name in standard or (".module_utils." in name and name in utilities)
    ]
    return [*(name for name in ALWAYS_USED if name in utilities), *imported]


def _imports(source: bytes) -> Iterator[str]:
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Import):
            yield from (alias.name for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom) and statement.module and not statement.level:
            yield statement.module
            yield from (f"{statement.module}.{alias.name}" for alias in statement.names)


def _pythons() -> list[str]:
    """List the interpreters that discovery tries. Before 2.17, the distribution's own came first."""
    preferred = ["/usr/libexec/platform-python", "/usr/bin/python3"] if core.RELEASE < (2, 17) else []
    return [*preferred, *constants.INTERPRETER_PYTHON_FALLBACK]
