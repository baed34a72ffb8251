from ansible.module_utils.secrets import register_secret


def tell(path):
    with open(path) as file:
        return "It is " + register_secret(file.read())


class FilterModule:
    def filters(self):
        return {"tell": tell}
