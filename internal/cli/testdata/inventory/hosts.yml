all:
  vars: {dc: east, since: 2020-01-02}
  hosts: {direct: }
  children:
    app:
      hosts:
        "app[1:2]:2222": {tags: {env: prod, owner: ""}, cpus: 4, roles: [api, null]}
        büro: {raw: !unsafe "{{ x }}"}
      children: {cache: }
cache:
  hosts: redis
empty:
