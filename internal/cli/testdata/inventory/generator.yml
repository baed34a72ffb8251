plugin: generator
hosts:
  name: "{{ tier }}_{{ stage }}"
  parents:
    - name: "{{ tier }}"
      vars: {tier: "{{ tier }}"}
      parents: [{name: generated}]
layers:
  tier: [web, api]
  stage: [dev, prod]
