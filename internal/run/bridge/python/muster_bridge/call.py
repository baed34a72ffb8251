# SPDX-License-Identifier: GPL-3.0-or-later
"""Puts a worker's ansible-core in the state that a plugin expects, for one call at a time."""

from __future__ import annotations

import contextlib
import os
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ansible import context
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible.plugins import loader as loaders
from ansible.template import Templar
from ansible.utils.collection_loader import AnsibleCollectionConfig
from ansible.utils.context_objects import CLIArgs
from ansible.utils.display import Display

from . import core
from .link import Link
from .variables import Variables, VariableSource

NOTICE = re.compile(r"\s*\[(DEPRECATION )?WARNING\]:\s*(.*)", re.DOTALL)
# The passwords stay with muster, which decrypts on request; this stand-in only says that there are some.
SECRETS = [("default", VaultSecret(b"held by muster"))]


@dataclass
class Call:
    link: Link
    loader: DataLoader
    source: VariableSource

    def templar(self) -> Templar:
        return Templar(loader=self.loader, variables=self.source.variables())


class Process:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._environment, self._directory = dict(os.environ), os.getcwd()
        self._modules_seen = 0
        self._collections_told: set[str] = set()
        core.share_secrets(SECRETS)
        core.accept_variables(Variables)
        VaultLib.decrypt_and_get_vault_id = self._decrypt
        Display().display = self._display
        Display().columns = 1 << 20

    @contextlib.contextmanager
    def serving(self, setting: dict[str, Any]) -> Iterator[Call]:
        if setting["search"]:
            _search(**setting["search"])
        if setting["options"]:
            context.CLIARGS = CLIArgs({**context.CLIARGS, **setting["options"]})
        Display().verbosity = setting["verbosity"]
        loader = new_loader()
        loader.set_basedir(setting["basedir"])
        try:
            yield Call(self._link, loader, VariableSource(self._link, loader))
        finally:
            loader.cleanup_all_tmp_files()
            os.chdir(self._directory)
            if os.environ != self._environment:
                os.environ.clear()
                os.environ.update(self._environment)

    def tell_collections(self) -> None:
        """Name the imported collections, since a lock file has to hold those that only Python knows of."""
        if len(sys.modules) == self._modules_seen:
            return
        self._modules_seen = len(sys.modules)
        paths = (name.split(".") for name in list(sys.modules) if name.startswith("ansible_collections."))
        if new := {".".join(path[1:3]) for path in paths if len(path) > 4} - self._collections_told:
            self._collections_told |= new
            self._link.ask("uses", collections=sorted(new))

    def _decrypt(self, vaulttext: str | bytes, *_: object, **__: object) -> tuple[bytes, str, Any]:
        plaintext = self._link.ask("decrypt", text=vaulttext)
        return (str.encode(plaintext, errors="surrogateescape"), *SECRETS[0])

    def _display(self, msg: str, *_: object, log_only: bool = False, **__: object) -> None:
        if notice := NOTICE.match(msg):
            self._link.ask("warn", text=notice[2].strip(), deprecated=bool(notice[1]))
        elif not log_only:
            self._link.ask("say", text=msg)


def new_loader() -> DataLoader:
    loader = DataLoader()
    loader.set_vault_secrets(SECRETS)
    return loader


def _search(playbook_dirs: list[str], plugin_dirs: dict[str, list[str]]) -> None:
    AnsibleCollectionConfig.playbook_paths = playbook_dirs
    for kind, folders in plugin_dirs.items():
        plugin_loader = getattr(loaders, "module_loader" if kind == "modules" else f"{kind}_loader")
        for folder in folders:
            plugin_loader.add_directory(folder)
