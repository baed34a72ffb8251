from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection.local import Connection as Local

DOCUMENTATION = """
name: tunnel
short_description: Runs commands on the controller, and tells them which gate they came through
description: A connection that muster has no version of.
options:
  gate:
    description: Where to go in.
    vars: [{name: ansible_tunnel_gate}]
extends_documentation_fragment: [connection_pipelining]
"""


class Connection(Local):
    transport = "tunnel"

    def exec_command(self, cmd, in_data=None, sudoable=True):
        if self.get_option("gate") == "shut":
            raise AnsibleConnectionFailure("the gate is shut")
        return super().exec_command(f"export GATE={self.get_option('gate')}; {cmd}", in_data, sudoable)
