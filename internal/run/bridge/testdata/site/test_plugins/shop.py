class TestModule:
    def tests(self):
        return {"longer": lambda text, size: len(text) > size}
