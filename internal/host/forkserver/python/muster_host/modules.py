# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs Ansible's Python modules, each in a fork of a process that has module_utils loaded."""

from __future__ import annotations

import importlib
import json
import os
import runpy
import site
import sys
import time
from typing import Any, Callable

from .zygote import Job, Zygote

LOADER = "ansible.module_utils._internal._ansiballz._loader"
SECRETS = "ansible.module_utils._internal._secrets"
# result.go looks for this.
SECRETS_LINE = "\nmuster-secrets: "
# The C library and OpenSSL read these once in a process, or did in releases that hosts still run.
READ_ONCE = (
    "/etc/ld.so.cache",
    "/etc/localtime",
    "/etc/nsswitch.conf",
    "/etc/resolv.conf",
    "/usr/lib/locale",
    "/usr/lib/locale/locale-archive",
    "/etc/ssl/openssl.cnf",
    "/etc/crypto-policies/state/current",
)


class Server:
    """Every payload is a complete tree; the loaded `ansible` packages are pointed at one tree at a time."""

    def __init__(self) -> None:
        self._tree = ""
        self._seen: set[str] = set()
        self._packages: list[tuple[Any, str]] = []

    def prepare(self, header: dict[str, Any]) -> Job:
        tree = header["tree"]
        if tree != self._tree:
            self._enter(tree)
        if tree not in self._seen:
            self._seen.add(tree)
            self._preload(header["preload"])
        return lambda: _run(tree, header["name"], header["profile"])

    def _enter(self, tree: str) -> None:
        sys.path[:] = [tree, *(path for path in sys.path if path != self._tree)]
        self._tree = tree
        for package, folder in self._packages:
            package.__path__ = [os.path.join(tree, folder)]

    def _preload(self, names: list[str]) -> None:
        for name in names:
            try:
                importlib.import_module(name)
            except BaseException:
                continue  # the module meets the same failure, and reports it
        sys.stdout.flush()
        self._packages = [
            (module, name.replace(".", "/"))
            for name, module in list(sys.modules.items())
            if name.partition(".")[0] == "ansible" and vars(module).get("__path__")
        ]


def _run(tree: str, name: str, profile: str) -> None:
    with open(0, "rb", closefd=False) as stdin:
        setting = json.loads(stdin.readline())
        params = stdin.read()
    _settle(setting["env"], setting["dir"])
    if setting["open_files"]:
        _limit_open_files(setting["open_files"])
    if setting["masked"]:
        _log_masked(setting["masked"])
    if profile:
        run_module = importlib.import_module(LOADER).run_module
        given = {"json_params": params, "profile": profile, "module_fqn": name, "modlib_path": tree, "extensions": {}}
        if "secrets" in run_module.__code__.co_varnames:
            # From 2.22 it takes secrets to keep out of the log, which `masked` has seen to.
            _listing_secrets(lambda: run_module(**given, secrets=frozenset()))
        else:
            run_module(**given)
        return
    vars(importlib.import_module("ansible.module_utils.basic"))["_ANSIBLE_ARGS"] = params
    # respawn_module reads these two globals.
    runpy.run_module(name, {"_module_fqn": name, "_modlib_path": tree}, "__main__", alter_sys=True)
    print('{"msg": "New-style module did not handle its own exit", "failed": true}')
    sys.exit(1)


def _listing_secrets(run: Callable[[], object]) -> None:
    """End the output with the module's secrets. It lists them in its result, but one that crashes gives none."""
    registered, pid = importlib.import_module(SECRETS)._secret_masker.track_new_secrets(), os.getpid()
    try:
        run()
    finally:
        secrets = list(registered.flush())
        if secrets and os.getpid() == pid:
            print(SECRETS_LINE + json.dumps(secrets), flush=True)


def _log_masked(masked: dict[str, str]) -> None:
    """Have a module that was told to log nothing log its invocation, with these arguments replaced."""
    module_class = importlib.import_module("ansible.module_utils.basic").AnsibleModule
    initialise = module_class.__init__

    def initialise_and_log(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        params, no_log = self.params, self.no_log
        by_option = {self.aliases.get(name, name): text for name, text in masked.items()}
        self.params = {name: by_option.get(self.aliases.get(name, name), given) for name, given in params.items()}
        self.no_log = False
        try:
            self._log_invocation()
        finally:
            self.params, self.no_log = params, no_log

    module_class.__init__ = initialise_and_log


def _settle(env: list[str], folder: str) -> None:
    for entry in env:
        name, _, text = entry.partition("=")
        os.environ[name] = text
    if "tempfile" in sys.modules:
        vars(sys.modules["tempfile"])["tempdir"] = None
    if env:
        time.tzset()
    if folder:
        os.chdir(folder)


def _limit_open_files(soft: int) -> None:
    import resource  # few modules need it, and it is a shared library to load

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (soft if hard == resource.RLIM_INFINITY else min(soft, hard), hard))


def main() -> None:
    del sys.argv[1:]
    # What was imported, or found missing, stays true only until one of these changes.
    watched = [*sys.path, *site.getsitepackages(), site.getusersitepackages(), sys.executable]
    Zygote(Server().prepare).serve([*watched, *READ_ONCE], spare_jobs=True)
