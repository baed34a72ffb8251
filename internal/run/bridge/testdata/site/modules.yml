# Passes under ansible-playbook too.
- hosts: near
  tasks:
    - {probe: {token: swordfish}, environment: {PROBE: "1"}, register: first}
    - {probe: {do: warn}, check_mode: true, register: second}
    - {probe: {do: crash}, register: crashed, ignore_errors: true}
    - {probe: {do: respawn}, register: respawned}
    - {probe: {}, async: 60, poll: 1, register: background}
    - {probe: {}, vars: {ansible_python_interpreter: /no/python}, register: lost, ignore_errors: true}
    - {jsonargs: {a: [1]}, register: inline}
    - {acme.tools.handsaw: {}, register: sawn}
    - assert:
        that:
          - "[first.word, first.env, first.check] == ['hello', '1', false]"
          - first.said == 'token ' ~ ('swordfish' if first.release is version('2.22', '>=') else '********')
          - first.tmpdir is not exists
          - ansible_facts.discovered_interpreter_python is abs
          - second.check and second.env is none
          - crashed is failed and 'broken probe' in crashed.msg ~ crashed.module_stderr | default('')
          - respawned.respawned
          - background.word == 'hello'
          - lost.rc == 127 and 'interpreter' in lost.msg
          - inline.got.a == [1]
          - sawn.teeth == 12
