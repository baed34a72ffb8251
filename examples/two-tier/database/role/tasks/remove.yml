# The data, the backups and the package stay, and a later deploy under this name takes them up again.
- name: Look for the cluster
  ansible.builtin.stat:
    path: "{{ database_settings }}/postgresql.conf"
  register: database_created

- when: database_created.stat.exists
  block:
    - name: Keep it from starting at boot
      ansible.builtin.copy:
        content: "manual\n"
        dest: "{{ database_settings }}/start.conf"
        mode: "0644"

    - name: Stop it
      ansible.builtin.command: pg_ctlcluster {{ database_version }} {{ database_cluster }} stop
      register: database_stop
      changed_when: database_stop.rc == 0
      failed_when: database_stop.rc not in [0, 2]
