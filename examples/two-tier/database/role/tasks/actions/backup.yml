- name: Make the folder for backups
  ansible.builtin.file:
    path: "{{ database_backups }}"
    state: directory
    owner: postgres
    group: postgres
    mode: "0700"

- name: Name the backup
  ansible.builtin.set_fact:
    database_dump: "{{ database_backups }}/{{ now(utc=true, fmt='%Y%m%dT%H%M%S.%fZ') }}.dump"

# It gets its name only when it is whole.
- name: Dump the database
  become_user: postgres
  ansible.builtin.shell:
    cmd: >-
      umask 077 &&
      pg_dump --cluster {{ database_version }}/{{ database_cluster }} --format custom --compress {{ app.params.compression }}
      {{ '--schema-only' if app.params.schema_only else '' }} --file partial {{ database_name }} &&
      mv partial {{ database_dump }}
    chdir: "{{ database_backups }}"

- name: Measure it
  ansible.builtin.stat:
    path: "{{ database_dump }}"
    get_checksum: false
  register: database_dumped

- name: Give the results
  ansible.builtin.set_stats:
    data:
      path: "{{ database_dump }}"
      bytes: "{{ database_dumped.stat.size }}"
