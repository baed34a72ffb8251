# SPDX-License-Identifier: GPL-3.0-or-later
"""A worker's conversation with muster: one line of JSON for each message. See worker.go for the other end."""

from __future__ import annotations

import os
import sys
import threading
from typing import IO, Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from . import core
from .codec import Codec


class PeerError(AnsibleError):
    """muster could not do what the worker asked."""


class Link:
    def __init__(self, incoming: IO[bytes], outgoing: IO[bytes], codec: Codec) -> None:
        self._incoming, self._outgoing, self._codec = incoming, outgoing, codec
        self._lock = threading.Lock()  # plugins may start threads

    @classmethod
    def from_standard_streams(cls, codec: Codec) -> Link:
        """Take over stdin and stdout, so that a plugin which uses them cannot disturb the conversation."""
        link = cls(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"), codec)
        with open(os.devnull) as nothing:
            os.dup2(nothing.fileno(), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        return link

    def receive(self) -> Any:
        line = self._incoming.readline()
        return self._codec.decode(line) if line else None

    def send(self, message: dict[str, object]) -> None:
        line = self._codec.encode(message)
        # muster must know a secret before it reads a message that may hold it. Encoding can decrypt one.
        self.tell_secrets()
        self._write(line)

    def tell_secrets(self) -> None:
        if secrets := core.new_secrets():
            self._write(self._codec.encode({"secrets": secrets}))

    def _write(self, line: bytes) -> None:
        self._outgoing.write(line + b"\n")
        self._outgoing.flush()

    def ask(self, question: str, **params: object) -> Any:
        with self._lock:
            self.send({"ask": question, "params": params})
            reply = self.receive()
        if reply is None:
            sys.exit("muster has hung up")
        if "error" in reply:
            raise (AnsibleConnectionFailure if reply["unreachable"] else PeerError)(str(reply["error"]))
        return reply["result"]
