"""Reports what the process of a Python module has from the host."""

import os
import platform
import time

from ansible.module_utils.basic import AnsibleModule

AnsibleModule({}).exit_json(zone=time.strftime("%Z"), node=platform.node(), folder=os.getcwd(), env=dict(os.environ))
