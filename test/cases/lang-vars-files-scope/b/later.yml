stage: b
