- name: Look for the service's account
  ansible.builtin.getent:
    database: passwd
    key: "{{ app.name }}"
    fail_key: false

- ansible.builtin.import_tasks: stop.yml
  when: ansible_facts.getent_passwd[app.name] is not none

- name: Remove the settings
  ansible.builtin.file:
    path: "{{ hello_settings }}"
    state: absent

- name: Remove the service's account
  ansible.builtin.user:
    name: "{{ app.name }}"
    state: absent
