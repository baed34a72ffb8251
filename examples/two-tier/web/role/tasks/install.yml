- name: Install Python's PostgreSQL driver
  ansible.builtin.apt:
    name: python3-psycopg2
    install_recommends: false
    update_cache: true

- name: Create the service's account
  ansible.builtin.user:
    name: "{{ web_name }}"
    system: true
    create_home: false
    shell: /usr/sbin/nologin
