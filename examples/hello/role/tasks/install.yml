- name: Create the service's account
  ansible.builtin.user:
    name: "{{ app.name }}"
    system: true
    create_home: false
    shell: /usr/sbin/nologin
