- name: Refuse a second unit
  ansible.builtin.assert:
    that: app.leader
    fail_msg: This database does not replicate. Scale it to one unit.
    quiet: true

- name: Keep Debian from making its default cluster
  ansible.builtin.lineinfile:
    path: /etc/postgresql-common/createcluster.d/muster.conf
    line: create_main_cluster = false
    create: true
    mode: "0644"

- name: Install PostgreSQL
  ansible.builtin.apt:
    name: postgresql
    install_recommends: false
    update_cache: true

- name: List the host's clusters
  ansible.builtin.command: pg_lsclusters --json
  register: database_clusters
  changed_when: false

# Two on one port would race for it at the next boot.
- name: Refuse a port that another cluster has
  ansible.builtin.assert:
    that: item.cluster == database_cluster or item.port | int != database_port
    fail_msg: The cluster {{ item.cluster }} has port {{ database_port }}. Choose another host, or change database_port.
    quiet: true
  loop: "{{ database_clusters.stdout | from_json }}"
  loop_control:
    label: "{{ item.cluster }}"

- name: Create the cluster
  ansible.builtin.command:
    cmd: pg_createcluster {{ database_version }} {{ database_cluster }} --port {{ database_port }} --locale C.UTF-8 -o listen_addresses=*
    creates: "{{ database_settings }}/postgresql.conf"

- name: Have it start at boot
  ansible.builtin.copy:
    content: "auto\n"
    dest: "{{ database_settings }}/start.conf"
    mode: "0644"
