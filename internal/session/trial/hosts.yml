plugin: trial
