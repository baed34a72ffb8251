- hosts: near
  gather_facts: true
  gather_subset: ["!all", "!min", env]
  vars: {ansible_connection: tunnel, ansible_tunnel_gate: north, ansible_async_dir: "{{ playbook_dir }}/jobs"}
  tasks:
    - {shell: echo $GATE, loop: [east, west], vars: {ansible_tunnel_gate: "{{ item }}"}, register: gates}
    - {copy: {content: "{{ 1 + 1 }}\n", dest: "{{ playbook_dir }}/carried"}}
    - {shell: echo $GATE, async: 30, poll: 1, register: job}
    - {shell: echo $MASK, become: true, become_method: mask, become_user: zorro, vars: {ansible_connection: local, ansible_pipelining: true}, register: masked}
    - meta: reset_connection
    - {ping: {}, vars: {ansible_tunnel_gate: shut}, ignore_unreachable: true, register: shut}
    - {ping: {}, vars: {ansible_connection: absent}, ignore_errors: true, register: absent}
    - assert:
        that:
          - ansible_facts.env.GATE == 'north'
          - gates.results | map(attribute='stdout_lines') | list == [['east'], ['west']]
          - lookup('file', 'carried') == '2'
          - job.stdout == 'north'
          - masked.stdout == 'zorro'
          - shut is unreachable
          - absent.msg is search("connection plugin 'absent' was not found")
