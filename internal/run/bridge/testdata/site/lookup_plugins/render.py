from ansible.plugins.lookup import LookupBase


class LookupModule(LookupBase):
    def run(self, terms, variables=None, file=None, **kwargs):
        if file:
            return [self._loader.load_from_file(self.find_file_in_search_path(variables, "vars", file))]
        return [self._templar.template(variables[term]) for term in terms]
