#!/usr/bin/python
import os
import syslog

from ansible.module_utils.basic import AnsibleModule, _load_params

given = _load_params()
os.chdir(given["folder"])
with open("given/" + given["source"]) as file:
    secret = file.read()
log = open("host.log", "a", buffering=1)
syslog.syslog = lambda priority, line: print(line, file=log)

module = AnsibleModule({"folder": {}, "source": {}, "note": {}, "key": {"no_log": True, "default": secret}})
module.log("logs " + secret)
if given["source"] == "crash":
    raise ValueError("cannot use " + secret)
if given["source"] == "garbage":
    print("no JSON, but " + secret)
    raise SystemExit(secret)
module.warn("careful with " + secret)
module.deprecate("no more " + secret, version="99.0", collection_name="acme.tools")
module.exit_json(
    changed=True, said="It is " + secret, stdout="a\n" + secret, deep=[{secret: secret}],
    diff={"before": "", "after": secret + "\n"}, ansible_facts={"learned": secret},
)
