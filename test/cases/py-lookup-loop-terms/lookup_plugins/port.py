from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        return [service["port"] for service in terms if service["wanted"]]
