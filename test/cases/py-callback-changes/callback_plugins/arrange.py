from ansible import context
from ansible.plugins.callback import CallbackBase
from ansible.release import __version__


def harmless(text):
    if tuple(map(int, __version__.split(".")[:2])) >= (2, 19):
        return "".join(text)
    from ansible.parsing.yaml.objects import AnsibleUnicode
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(text) if isinstance(text, AnsibleUnicode) else text


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_NAME = "arrange"

    def v2_playbook_on_start(self, playbook):
        self.inventory = playbook.get_plays()[0].get_variable_manager()._inventory
        self.inventory.add_host("ash", "web")
        self.inventory.get_host("ash").set_variable("born", "at the start")
        self.inventory.groups["all"].set_variable("everywhere", {"plays": 0})
        self.inventory.reconcile_inventory()

    def v2_playbook_on_play_start(self, play):
        manager, inventory = play.get_variable_manager(), self.inventory
        inventory.groups["all"].vars["everywhere"]["plays"] += 1
        if play.name == "second":
            for host in inventory.list_hosts("added"):
                host.vars["born"] = host.vars["given"] + ", and seen"
            return
        inventory.groups[manager.get_vars(play=play)["env"]].set_priority(20)
        for host in inventory.list_hosts(play.hosts[0]):
            known = manager.get_vars(play=play, host=host)
            host.vars["users"] = [dict(user, password=harmless(user["password"])) for user in known["users"]]
            host.vars["flags"] = [context.CLIARGS.get(flag) for flag in ("ssh_extra_args", "timeout", "ask_pass")]
            host.vars.pop("spare", None)
        inventory.add_group("late")
        inventory.add_host("oak", "late")
        inventory.add_group("outer")
        inventory.groups["outer"].add_child_group(inventory.groups["late"])
        inventory.add_host("fir", "outer")
        inventory.reconcile_inventory()
        inventory.get_host("localhost").vars["born"] = "implicitly"
        play.vars["salt"] = harmless(play.vars["salt"])
        manager.extra_vars["extra"] = "added"
        manager.extra_vars.pop("dropped", None)
        manager.set_host_variable("oak", "included", "yes")
        manager.set_nonpersistent_facts("oak", {"kept": "yes"})
        manager.set_host_facts("oak", {"found": "yes"})
