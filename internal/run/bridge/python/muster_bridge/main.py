# SPDX-License-Identifier: GPL-3.0-or-later
"""Loads ansible-core once, then forks a worker whenever muster asks for one."""

from __future__ import annotations

import atexit
import functools
from typing import Any, Callable

from muster_host.zygote import Zygote

from . import core
from .arguments import readers
from .call import Call, Process
from .codec import Codec
from .link import Link, PeerError

Method = Callable[[Call, Any], object]


def _methods() -> dict[str, Method]:
    # These import much of ansible-core, some of which needs the collection loader in place.
    from . import actions, cache, callbacks, inventory, loading, payload, templating, vars_plugins

    return {
        "payload": payload.build,
        "exists": templating.exists,
        "load": loading.load,
        "local_names": templating.local_names,
        "apply": templating.apply,
        "lookup": templating.lookup,
        "action": actions.run_action,
        "module": actions.run_module,
        "inventory": inventory.parse,
        "vars": vars_plugins.run,
        "cache": cache.use,
        "callbacks": callbacks.follow,
    }


def _work(methods: dict[str, Method]) -> None:
    # The hooks so far are the zygote's; one of them removes the temporary folder that all workers share.
    atexit._clear()
    codec = Codec()
    link = Link.from_standard_streams(codec)
    codec.readers.update(readers(link))
    process = Process(link)
    while (request := link.receive()) is not None:
        try:
            with process.serving(request["setting"]) as call:
                result = methods[request["method"]](call, request["params"])
                process.tell_collections()
                link.send({"result": result})
        except PeerError as error:
            link.send({"error": str(error)})
        except Exception as error:
            link.send({"error": core.describe(error), "undefined": core.is_undefined(error)})


def main() -> None:
    core.start()
    work = functools.partial(_work, _methods())
    Zygote(lambda _: work).serve(None)
