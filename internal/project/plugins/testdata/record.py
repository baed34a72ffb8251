"""Record what the running ansible-core makes of each expression in the case files.

Run it with the Python of the current reference, then with that of the classic one.
A case keeps a "classic" answer only where that differs. An answer is {"value": ...} or {"error": text}.
"""

import json
import os
import pathlib
from typing import Any

from ansible import template
from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader

HERE = pathlib.Path(__file__).resolve().parent
CURRENT = hasattr(template, "trust_as_template")


def answer(expression: str) -> dict[str, Any]:
    loader = DataLoader()
    loader.set_basedir(str(HERE / "site"))
    variables = dict(json.loads((HERE / "vars.json").read_text()), playbook_dir=str(HERE / "site"))
    source = "{{ [" + expression + "] }}"
    if CURRENT:
        source = template.trust_as_template(source)
        variables.update({k: template.trust_as_template(v) for k, v in variables.items() if isinstance(v, str)})
    try:
        return {"value": json.loads(json.dumps(template.Templar(loader, variables).template(source)))[0]}
    except Exception as error:  # noqa: BLE001 (any failure is an answer)
        return {"error": str(error).replace(str(HERE), "")[:200]}


def main() -> None:
    os.environ["SITE_WORD"] = "word"
    init_plugin_loader()
    for name in ("filters", "collections", "lookups", "methods"):
        path = HERE / f"{name}.json"
        cases = json.loads(path.read_text())
        for case in cases:
            got = answer(case["expression"])
            case.pop("classic", None)
            if CURRENT:
                case["current"] = got
            elif got != case["current"] and not ("error" in got and "error" in case["current"]):
                case["classic"] = got
        path.write_text("[\n" + ",\n".join(json.dumps(case, ensure_ascii=False) for case in cases) + "\n]\n")


if __name__ == "__main__":
    main()
