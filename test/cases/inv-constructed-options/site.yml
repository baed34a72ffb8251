# constructed sees the groups as they are while sources are read, and takes only expressions.
- hosts: all
  gather_facts: false
  tasks:
    - copy:
        dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}"
        content: |
          {{ group_names | join(' ') }}
          {% for name in hostvars[inventory_hostname] | select('match', 'c_') | sort %}
          {{ name }} {{ hostvars[inventory_hostname][name] | to_json }}
          {% endfor %}
