# The name of a vars_files entry sees the layers below the files, and extra and magic variables.
- hosts: all
  gather_facts: false
  vars: {from_play: b}
  vars_files:
    - "{{ by_inventory }}/inventory.yml"
    - "{{ from_play }}/play.yml"
    - "{{ from_file }}/file.yml"
    - "{{ from_extra }}/extra.yml"
    - "{{ stage | default('a') }}/stage.yml"
    - "{{ hostvars[inventory_hostname].stage | default('a') }}/hostvars.yml"
    - "{{ cached | default('a') }}/cached.yml"
    - "{{ role_default | default('a') }}/default.yml"
    - "{{ 'b' if role_name is defined else 'a' }}/role.yml"
    - ["a/absent.yml", "a/first.yml", "{{ undefined_name }}.yml"]
    - ["{{ undefined_name }}.yml", "a/second.yml"]
  tasks:
    - &note
      lineinfile:
        path: "{{ playbook_dir }}/out/seen"
        create: true
        line: "{{ when_ }}: {% for name in names.split() %}{{ lookup('vars', name ~ '_file', default='-') }}{% endfor %}"
      vars: {when_: start}
    - {<<: *note, vars: {when_: task vars, stage: b, from_play: a}}
    - block:
        - {<<: *note, vars: {when_: block vars}}
      vars: {stage: b}
    - include_role: {name: noter}
      vars: {when_: role, stage: b}
    - include_vars: b/later.yml
    - {<<: *note, vars: {when_: include_vars}}
    - set_fact: {stage: b, by_inventory: b, from_extra: a}
    - {<<: *note, vars: {when_: set_fact}}
    - set_fact: {cached: b, cacheable: true}
    - {<<: *note, vars: {when_: cacheable}}
