from ansible.module_utils.secrets import register_secret
from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None):
        with open(terms[0]) as file:
            return ["It is " + register_secret(file.read())]
