from ansible.plugins.action.add_host import ActionModule as Base


class ActionModule(Base):
    pass
