from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, source=None, key="wanted", host=None):
        if host:
            return [variables["hostvars"][host][term] for term in terms]
        return [one[key] if key else one for one in (terms or [source])]
