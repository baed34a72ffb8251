class TestModule:
    def tests(self):
        return {"wanted": lambda service: service["wanted"], "in_rack": lambda host, rack: host["rack"] == rack}
