class FilterModule:
    def filters(self):
        return {"halve": lambda number: number / 2}
