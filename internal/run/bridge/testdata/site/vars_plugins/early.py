from ansible.plugins.vars import BaseVarsPlugin


class VarsModule(BaseVarsPlugin):
    def get_vars(self, loader, path, entities, cache=True):
        return {"from_plugin": "yes", "contested": "plugin"} if [e.name for e in entities] == ["near"] else {}
