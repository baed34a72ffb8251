from ansible.plugins.connection.local import Connection as Local

DOCUMENTATION = """
name: nearby
short_description: A connection that only Python has
description: It is the local one.
author: muster
extends_documentation_fragment: [connection_pipelining]
options:
  become_success_timeout: {description: As in local., type: int, default: 10}
  become_strip_preamble: {description: As in local., type: bool, default: true}
"""


class Connection(Local):
    transport = "nearby"
