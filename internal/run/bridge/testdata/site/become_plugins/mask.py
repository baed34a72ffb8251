from ansible.plugins.become import BecomeBase

DOCUMENTATION = """
name: mask
short_description: Only tells commands whom they should be
description: A become method that muster has no version of.
options:
  become_user:
    description: The name to give.
    vars: [{name: ansible_become_user}]
  become_pass:
    description: Not used.
"""


class BecomeModule(BecomeBase):
    name = "mask"

    def build_become_command(self, cmd, shell):
        super().build_become_command(cmd, shell)
        return f"MASK={self.get_option('become_user')} {self._build_success_command(cmd, shell)}"
