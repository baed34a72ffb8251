# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds what a plugin has changed in the objects that it was given. See changes.go for the other end."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, Callable

from ansible.utils.sentinel import Sentinel

from . import core


class Watch:
    """Some named things of one holder, such as the variables of a host, and how they were when last looked at."""

    def __init__(self, holder: str, owner: str, kind: str, read: Callable[[], Mapping[Any, Any]]) -> None:
        self._about: dict[str, object] = {"holder": holder, "owner": owner, "kind": kind}
        self._read = read
        self._seen: Any = {}

    def settle(self) -> Watch:
        """Take things as they are now for unchanged."""
        self._seen = _likeness(dict(self._read()))
        return self

    def changes(self) -> Iterator[dict[str, object]]:
        now = dict(self._read())
        before, self._seen = self._seen, _likeness(now)
        if before == self._seen:
            return
        for name, value in now.items():
            if name not in before or [before[name]] != [self._seen[name]]:
                yield {**self._about, "name": str(name), "value": value}
        yield from ({**self._about, "name": str(name)} for name in before if name not in now)


def _likeness(value: object) -> object:
    """Copy data so that `==` also tells a template from the same text made harmless. It decrypts nothing."""
    if isinstance(value, str):
        return (str.__str__(value), "{" in value and core.trust_of(value) == "trusted")
    if isinstance(value, dict):
        return {key: _likeness(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_likeness(item) for item in value]
    return value


def of_keywords(holder: str, owner: str, step: Any, but: tuple[str, ...] = ()) -> Watch:
    """Watch a play, block, task or play context."""
    return Watch(holder, owner, "keyword", lambda: _keywords(step, but)).settle()


def _keywords(step: Any, but: tuple[str, ...] = ()) -> dict[str, object]:
    """Leave out the defaults, since merely reading a keyword may store its default."""
    found: dict[str, object] = {}
    for stored, value in vars(step).items():
        name = stored[1:]
        if name not in step.fattributes or name in but or value is Sentinel:
            continue
        default = step.fattributes[name].default
        if hasattr(value, "fattributes"):  # loop_control has keywords of its own
            value, default = _keywords(value), {}
        if value != (default() if callable(default) else default):
            found[name] = value
    if "tags" in step.fattributes:  # choosing tasks by tag stores the inherited ones
        found["tags"] = sorted({str(tag) for tag in step.tags or ()})
    return found


def of_steps(steps: list[Any]) -> Iterator[Watch]:
    """Watch loaded blocks, and the tasks in them."""
    for step in steps:
        if "block" in step.fattributes:
            yield of_keywords("block", step.name or "", step)
            yield from of_steps([*step.block, *step.rescue, *step.always])
        else:
            yield of_keywords("task", step.get_name(), step)


def of_loaded_play(play: Any) -> list[Watch]:
    blocks = [*play.pre_tasks, *play.tasks, *play.post_tasks, *play.handlers]
    return [of_keywords("play", play.get_name(), play), *of_steps(blocks)]
