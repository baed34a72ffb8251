# SPDX-License-Identifier: GPL-3.0-or-later
"""The module of the trial. It returns its secret, which no callback may then see."""

from ansible.module_utils.basic import AnsibleModule

module = AnsibleModule({"token": {"no_log": True}})
module.exit_json(got_token=module.params["token"].startswith("Xq7"), said=f"It is {module.params['token']}.")
