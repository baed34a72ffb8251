import json

from ansible.plugins.cache import BaseFileCacheModule

DOCUMENTATION = """
name: shelf
options:
  _uri: {description: Folder., ini: [{key: fact_caching_connection, section: defaults}], type: path}
  _prefix: {description: Prefix., default: shelf_}
  _timeout: {description: Seconds., default: 600, type: integer}
"""


class CacheModule(BaseFileCacheModule):
    def _load(self, filepath):
        with open(filepath) as file:
            return json.load(file)

    def _dump(self, value, filepath):
        with open(filepath, "w") as file:
            json.dump(value, file)
