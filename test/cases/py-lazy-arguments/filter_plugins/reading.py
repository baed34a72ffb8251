import copy
import json
from collections.abc import Mapping

from ansible.vars.hostvars import HostVars, HostVarsVars
from jinja2 import Undefined, pass_context


def dig(data, *path):
    for key in path:
        data = data[key]
    return data


def kinds(data):
    types = {"dict": dict, "list": list, "Mapping": Mapping, "HostVars": HostVars, "HostVarsVars": HostVarsVars}
    return [name for name, kind in types.items() if isinstance(data, kind)]


def attempt(data, key):
    try:
        return data[key] + ""
    except Exception:
        return "caught"


def grow(data):
    data["added"] = 1
    return data


def fallback(given):
    return "fallback" if isinstance(given, Undefined) else given


try:
    from ansible.template import accept_args_markers

    fallback = accept_args_markers(fallback)
except ImportError:
    pass


class FilterModule:
    def filters(self):
        return {
            "dig": dig,
            "kinds": kinds,
            "attempt": attempt,
            "grow": grow,
            "fallback": fallback,
            "shout": lambda text: text.upper(),
            "same": lambda data: data,
            "size": len,
            "names": sorted,
            "has": lambda data, key: key in data,
            "get": lambda data, key: data.get(key, "none"),
            "named": lambda key, source: source[key],
            "wanted": lambda services: {name: one for name, one in services.items() if one["wanted"]},
            "shallow": copy.copy,
            "deep": copy.deepcopy,
            "dumped": lambda data: json.dumps(data, sort_keys=True),
            "starting": lambda data, start: {key: data[key] for key in data if key.startswith(start)},
            "of_context": pass_context(lambda context, name: context[name]),
        }
