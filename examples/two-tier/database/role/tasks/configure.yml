- name: Refuse an empty password, with which nobody could log in
  ansible.builtin.assert:
    that: app.config.password | length > 0
    fail_msg: The password is empty. Set another.
    quiet: true

- name: Admit the related units
  ansible.builtin.template:
    src: pg_hba.conf.j2
    dest: "{{ database_settings }}/pg_hba.conf"
    owner: postgres
    group: postgres
    mode: "0640"

# pg_ctlcluster goes through systemd where that runs.
- name: Ask whether the cluster runs
  ansible.builtin.command: pg_ctlcluster {{ database_version }} {{ database_cluster }} status
  register: database_status
  changed_when: false
  failed_when: database_status.rc not in [0, 3]

# No handler: a step that was cut short runs again, and would then find the file unchanged.
- name: Start or reload it
  ansible.builtin.command: pg_ctlcluster {{ database_version }} {{ database_cluster }} {{ 'start' if database_status.rc else 'reload' }}
  changed_when: database_status.rc != 0

# On standard input, since every user of the host can read a command's arguments.
- name: Create the account and its database, and set the password
  become_user: postgres
  ansible.builtin.command:
    cmd: psql --cluster {{ database_version }}/{{ database_cluster }} --no-psqlrc --quiet
    stdin: "{{ lookup('ansible.builtin.template', 'account.sql.j2') }}"
    chdir: /
