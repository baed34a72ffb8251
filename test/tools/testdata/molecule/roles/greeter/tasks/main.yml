---
- name: Write the greeting
  ansible.builtin.copy:
    content: "{{ greeter_text }}"
    dest: /tmp/greeting
    mode: "0644"
- name: Change something on every run
  ansible.builtin.command: "true"
  changed_when: lookup('env', 'RESTLESS') == 'yes'
