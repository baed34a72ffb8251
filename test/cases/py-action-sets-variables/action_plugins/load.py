from ansible.plugins.action.include_vars import ActionModule as Base


class ActionModule(Base):
    pass
