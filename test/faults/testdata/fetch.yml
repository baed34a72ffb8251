- hosts: mocks
  gather_facts: false
  ignore_errors: true
  tasks:
    - stat: {path: /etc/motd}
      register: found
    # The host expands ~ in the one, and names the whole path in the other.
    - fetch: {src: "{{ item }}", dest: "{{ dir }}/a/b/tree", validate_checksum: false}
      loop: ["~/motd", "{{ found.stat.path }}"]
    - fetch: {src: "{{ item }}", dest: "{{ dir }}/a/b/flat/", flat: true, validate_checksum: false}
      loop: ["~/motd", "{{ found.stat.path }}"]
