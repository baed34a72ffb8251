from ansible.plugins.action.set_fact import ActionModule as Base


class ActionModule(Base):
    pass
