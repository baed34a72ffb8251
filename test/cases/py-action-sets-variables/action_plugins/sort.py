from ansible.plugins.action.group_by import ActionModule as Base


class ActionModule(Base):
    pass
