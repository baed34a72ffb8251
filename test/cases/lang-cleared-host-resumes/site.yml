# An unreachable host that clear_host_errors brings back goes on from where it stopped, and misses no task.
- hosts: all
  gather_facts: false
  tasks:
    - ping:
    - set_fact:
        trail: [between]
    - meta: clear_host_errors
    - set_fact:
        trail: "{{ trail | default([]) + ['after'] }}"

- hosts: near
  gather_facts: false
  tasks:
    - copy:
        dest: "{{ playbook_dir }}/out/trail"
        content: "{{ hostvars.far.trail | default([]) | join(' ') }}\n"
