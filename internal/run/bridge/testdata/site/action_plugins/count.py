from ansible.plugins.action import ActionBase


class ActionModule(ActionBase):
    BYPASS_HOST_LOOP = True
    calls = []

    def run(self, tmp=None, task_vars=None):
        self.calls.append(task_vars["inventory_hostname"])
        play = self._task._parent._play
        hosts = self._task.get_variable_manager()._inventory.get_hosts("all:!near")
        return {"calls": self.calls, "poll": self._task.poll, "play": play.name, "others": [host.name for host in hosts]}
