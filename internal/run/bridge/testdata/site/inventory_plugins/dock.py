from ansible.plugins.inventory import BaseInventoryPlugin

DOCUMENTATION = """
name: dock
options:
  plugin: {description: Its name., required: true}
  boats: {description: Hosts., type: list}
"""


class InventoryModule(BaseInventoryPlugin):
    NAME = "dock"

    def parse(self, inventory, loader, path, cache=True):
        super().parse(inventory, loader, path, cache)
        self._read_config_data(path)
        earlier = sorted(inventory.hosts)
        inventory.add_group("boats")
        inventory.set_variable("boats", "floats", True)
        for boat in self.get_option("boats"):
            inventory.add_host(boat, "boats")
            inventory.set_variable(boat, "earlier", earlier)
