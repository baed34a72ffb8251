import time

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    TRANSFERS_FILES = True

    def run(self, tmp=None, task_vars=None):
        result = super().run(tmp, task_vars)
        args = self._task.args
        if "refuse" in args:
            raise AnsibleActionFail("refused")
        time.sleep(args.get("sleep", 0))
        self._low_level_execute_command(args.get("run", "true"))
        path = self._connection._shell.join_path(self._connection._shell.tmpdir, "cargo")
        self._transfer_data(path, args["text"])
        self._fixup_perms2([self._connection._shell.tmpdir, path])
        result.update(
            text=self._low_level_execute_command("cat " + path)["stdout"],
            size=self._execute_remote_stat(path, task_vars, follow=False)["size"],
            earlier=task_vars["hostvars"]["ferry"]["earlier"],
            knows_shade="shade" in dict(task_vars),
        )
        return result
