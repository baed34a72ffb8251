# SPDX-License-Identifier: GPL-3.0-or-later
"""Makes requests as Ansible's modules do: open_url's arguments as JSON on each line in, the outcome on a line out."""

import importlib
import json
import sys
from typing import Any

urls: Any = importlib.import_module("ansible.module_utils.urls")

for line in sys.stdin:
    try:
        outcome = {"content": urls.open_url(**json.loads(line)).read().decode()}
    except OSError as error:
        outcome = {"msg": str(error)}
    print(json.dumps(outcome), flush=True)
