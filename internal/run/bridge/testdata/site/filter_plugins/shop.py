import os
import time

from ansible.errors import AnsibleFilterError
from jinja2 import pass_context


def refuse(text):
    raise AnsibleFilterError("refused " + text)


def noisy(text):
    print("the filter prints")
    return text


def die(text):
    os.write(2, b"last words\n")
    os._exit(3)


class FilterModule:
    def filters(self):
        return {
            "same": lambda value: value,
            "pick": lambda data, key: data[key],
            "wrap": lambda text, left="(", right=")": left + text + right,
            "variable": pass_context(lambda context, name: context[name]),
            "b64encode": lambda text: "shadowed",
            "hang": lambda text: time.sleep(60),
            "refuse": refuse,
            "noisy": noisy,
            "die": die,
        }
