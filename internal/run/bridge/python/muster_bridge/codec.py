# SPDX-License-Identifier: GPL-3.0-or-later
"""Values as JSON, with what JSON lacks in tagged objects. See codec.go for the other end."""

from __future__ import annotations

import datetime
import json
from collections.abc import Iterable, Mapping
from typing import Any, Callable

from . import core
from .lent import Failure, Part

TAG = "__muster"


class Codec:
    def __init__(self) -> None:
        self.readers: dict[str, Callable[[Any], object]] = {
            "trusted": core.trusted,
            "unsafe": core.unsafe,
            "tuple": tuple,
            "pairs": dict,
            "date": datetime.date.fromisoformat,
            "datetime": datetime.datetime.fromisoformat,
            "omit": lambda _: core.OMIT,
        }

    def decode(self, line: bytes) -> Any:
        return json.loads(line, object_hook=self._read)

    def _read(self, fields: dict[str, Any]) -> object:
        return self.readers[fields[TAG]](fields["data"]) if TAG in fields else fields

    def encode(self, message: object) -> bytes:
        return json.dumps(_plain(message)).encode()


def _tagged(tag: str, data: object) -> dict[str, object]:
    return {TAG: tag, "data": data}


def _plain(value: object) -> object:
    if isinstance(value, Part):
        return _tagged("part", value.number)
    if isinstance(value, Failure):
        return _tagged("failure", [value.message, value.undefined])
    value = core.unwrap(value)
    if value is None or isinstance(value, (bool, int, float)):
        return value
    if value is core.OMIT:
        return _tagged("omit", None)
    if isinstance(value, bytes):
        return bytes.decode(value, errors="surrogateescape")
    if isinstance(value, str):
        tag = core.trust_of(value)
        return _tagged(tag, value) if tag else value
    if isinstance(value, Mapping):
        if part := getattr(core.behind(value), "part", None):
            return _plain(part)
        if TAG not in value and all(isinstance(key, str) for key in value):
            return {key: _plain(item) for key, item in value.items()}
        return _tagged("pairs", [[_plain(key), _plain(item)] for key, item in value.items()])
    if isinstance(value, datetime.date):
        return _tagged("datetime" if isinstance(value, datetime.datetime) else "date", value.isoformat())
    if isinstance(value, tuple):
        return _tagged("tuple", [_plain(item) for item in value])
    if isinstance(value, Iterable):
        return [_plain(item) for item in value]
    return str(value)
