# SPDX-License-Identifier: GPL-3.0-or-later
"""What stands in a plugin's arguments for a value that it has not been sent. See loan.go for the other end."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Callable


@dataclass(frozen=True)
class Part:
    """A value that muster evaluates when it is read."""

    number: int
    ask: Callable[..., Any]

    def read(self) -> Any:
        return self.ask("part", number=self.number)

    def __deepcopy__(self, memo: object) -> Part:
        return self


@dataclass(frozen=True)
class Failure:
    """A value that is undefined, or whose template failed."""

    message: str
    undefined: bool
