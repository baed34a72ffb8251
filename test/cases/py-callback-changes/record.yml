- copy:
    dest: "{{ playbook_dir }}/out/{{ ansible_play_name }}-{{ inventory_hostname }}.txt"
    content: |
      {% for name in names %}
      {{ name }}: {{ lookup('vars', name, default='unset') | to_json }}
      {% endfor %}
      localhost: {{ hostvars.localhost.born }}
      fact: {{ ansible_facts.found | default('unset') }}
    mode: "0644"
  vars:
    names: [tier, users, flags, spare, born, everywhere, group_names, from_file, salt, extra, dropped, included, kept]
