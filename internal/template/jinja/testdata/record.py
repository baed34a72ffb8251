"""Record what Ansible makes of cases.txt.

Run it with the Python of ansible-core 2.20 as `record.py current`, and with that of 2.17 as
`record.py classic` and `record.py native`.
"""

import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

os.environ["ANSIBLE_JINJA2_EXTENSIONS"] = "jinja2.ext.do,jinja2.ext.loopcontrols"
os.environ["ANSIBLE_DEPRECATION_WARNINGS"] = "false"
os.environ["ANSIBLE_JINJA2_NATIVE"] = str(sys.argv[1] == "native")

from ansible import template
from ansible.parsing.dataloader import DataLoader
from ansible.playbook.conditional import Conditional
from ansible.plugins.loader import init_plugin_loader

HERE = Path(__file__).parent
PROFILE = sys.argv[1]


def trust(data: Any) -> Any:
    if isinstance(data, dict):
        return {key: trust(item) for key, item in data.items()}
    if isinstance(data, list):
        return [trust(item) for item in data]
    return template.trust_as_template(data) if isinstance(data, str) and PROFILE == "current" else data


def evaluate(case: str, folder: str, variables: dict[str, Any]) -> Any:
    loader = DataLoader()
    loader.set_basedir(folder)
    templar = template.Templar(loader=loader, variables=variables)
    kind, _, text = case.replace("¶", "\n").partition(": ")
    if kind == "string":
        return templar.template(trust(text))
    if kind == "file" and PROFILE != "current":
        return templar.do_template(text, escape_backslashes=False)
    if kind == "file":
        result = templar.template(trust(text), escape_backslashes=False)
        return "" if result is None else str(result)
    if PROFILE == "current":
        return templar.evaluate_conditional(trust(text))
    conditional = Conditional(loader=loader)
    conditional.when = [text]
    return conditional.evaluate_conditional(templar, variables)


def answer(case: str, folder: str, variables: dict[str, Any]) -> str:
    try:
        return json.dumps(evaluate(case, folder, trust(variables)), ensure_ascii=False)
    except Exception:  # noqa: BLE001 - any failure is the answer
        return "ERROR"


def main() -> None:
    init_plugin_loader()
    setting = json.loads((HERE / "setting.json").read_text())
    cases = (HERE / "cases.txt").read_text().splitlines()
    if PROFILE == "native":
        # The setting concerns only strings, which come first in cases.txt.
        cases = [case for case in cases if case.startswith("string")]
    with tempfile.TemporaryDirectory() as folder:
        for name, text in setting["files"].items():
            Path(folder, name).write_text(text)
        answers = [answer(case, folder, setting["vars"]) for case in cases]
    (HERE / f"{PROFILE}.txt").write_text("\n".join(answers) + "\n")


main()
