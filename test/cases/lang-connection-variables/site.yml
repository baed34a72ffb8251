# Which connection variables exist: none in a loop or delegate_to, each with its aliases in a condition or an argument,
# and only the common names once the action runs.
- hosts: all
  gather_facts: false
  remote_user: player
  vars:
    names: >-
      connection host ssh_host user ssh_user port ssh_port password ssh_pass pipelining ssh_pipelining timeout ssh_timeout
      private_key_file ssh_private_key_file shell_type shell_executable module_compression connection_user ssh_common_args become_user
    seen: >-
      :{% for name in names.split() %}{% set v = lookup('vars', 'ansible_' ~ name, default='-') %}{% if v != '-' %}{{ name }}={{ v | to_json }} {% endif %}{% endfor %}
  tasks:
    - {debug: {msg: "{{ seen }}"}, register: argument}
    - {debug: {var: seen}, register: running}
    - {debug: {msg: "{{ item }}"}, loop: ["{{ seen }}"], register: looped}
    - {debug: {msg: "{{ seen }}"}, connection: local, port: 2299, register: local_argument}
    - {debug: {var: seen}, connection: local, port: 2299, register: local_running}
    - {debug: {var: seen}, port: 2299, register: with_port}
    - {debug: {msg: "{{ seen }}"}, delegate_to: localhost, register: to_localhost}
    - {debug: {msg: "{{ seen }}"}, delegate_to: mill, register: to_mill}
    - {debug: {var: seen}, delegate_to: mill, register: to_mill_action}
    - {debug: {msg: "{{ seen }}"}, delegate_to: stranger, port: 2299, remote_user: tasker, register: to_stranger}
    - {debug: {msg: "{{ ansible_delegated_vars.keys() | list }}"}, delegate_to: "{{ ansible_ssh_user | default('nobody') }}", register: named}
    - {debug: {msg: ran}, delegate_to: localhost, when: ansible_connection == 'local', register: condition}
    - {debug: {msg: ran}, changed_when: ansible_ssh_host is defined, register: judged}
    - {debug: {msg: "{{ item }}"}, with_items: "{{ [ansible_user | default('nobody')] }}", register: looked_up}
    - copy:
        dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}"
        content: |
          argument {{ argument.msg }}
          action {{ running.seen }}
          loop {{ looped.results[0].msg }}
          local argument {{ local_argument.msg }}
          local action {{ local_running.seen }}
          with port {{ with_port.seen }}
          to localhost {{ to_localhost.msg }}
          to mill {{ to_mill.msg }}
          to mill action {{ to_mill_action.seen }}
          to stranger {{ to_stranger.msg }}
          {{ named.msg }} {{ condition is skipped }} {{ judged.changed }} {{ looked_up.results[0].msg }}
      delegate_to: localhost
