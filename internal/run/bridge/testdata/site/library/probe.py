#!/usr/bin/python
import os
import sys

from ansible.module_utils.ansible_release import __version__
from ansible.module_utils.basic import AnsibleModule
from ansible.module_utils.common.respawn import has_respawned, respawn_module
from ansible.module_utils.greeting import WORD

module = AnsibleModule({"do": {}, "token": {"no_log": True}}, supports_check_mode=True)
if module.params["do"] == "crash":
    raise ValueError("broken probe")
if module.params["do"] == "respawn" and not has_respawned():
    respawn_module(sys.executable)
if module.params["do"] == "warn":
    module.warn("the probe warns")
    module.deprecate("the probe is old", version="99.0", collection_name="acme.tools")
module.exit_json(
    word=WORD, check=module.check_mode, env=os.getenv("PROBE"), respawned=has_respawned(),
    said="token %s" % module.params["token"], tmpdir=module.tmpdir, release=__version__,
)
