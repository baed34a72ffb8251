from ansible.module_utils.secrets import register_secret
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display


class ActionModule(ActionBase):
    def run(self, tmp=None, task_vars=None):
        with open("given/action") as file:
            secret = register_secret(file.read())
        if self._task.args.get("aloud"):
            Display().display("displays " + secret)
            Display().warning("warns of " + secret)
        return {"said": "It is " + secret}
