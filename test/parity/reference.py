# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs Ansible's own modules for the parity test: one JSON request a line in, one result a line out.

Each module is imported once, and each call runs in a fork of this process. Arguments are more folders to import from.
"""

import importlib
import json
import os
import sys
import tempfile
from typing import Any

sys.path.extend(sys.argv[1:])
basic: Any = importlib.import_module("ansible.module_utils.basic")


def load(name: str) -> Any:
    namespace, collection, short = name.split(".")
    if (namespace, collection) == ("ansible", "builtin"):
        return importlib.import_module(f"ansible.modules.{short}")
    return importlib.import_module(f"ansible_collections.{namespace}.{collection}.plugins.modules.{short}")


def run(module: Any, args: dict[str, Any]) -> None:
    basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": args}).encode()
    basic._ANSIBLE_PROFILE = "legacy"
    try:
        module.main()
    except SystemExit:
        pass
    except Exception as error:  # noqa: BLE001 (Ansible's wrapper makes a failed result of it)
        print(json.dumps({"failed": True, "msg": str(error)}))


def call(name: str, args: dict[str, Any]) -> Any:
    module = load(name)
    with tempfile.TemporaryFile() as output, tempfile.TemporaryDirectory() as scratch:
        child = os.fork()
        if child == 0:
            os.dup2(output.fileno(), 1)
            os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
            run(module, {"_ansible_tmpdir": scratch, **args})
            sys.stdout.flush()
            os._exit(0)
        os.waitpid(child, 0)
        output.seek(0)
        return json.load(output)


def main() -> None:
    for line in sys.stdin:
        request = json.loads(line)
        print(json.dumps(call(request["module"], request["args"])), flush=True)


if __name__ == "__main__":
    main()
