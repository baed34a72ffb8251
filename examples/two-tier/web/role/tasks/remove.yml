- name: Look for systemd's service
  ansible.builtin.stat:
    path: "{{ web_unit }}"
  register: web_described

- name: Stop the service
  ansible.builtin.systemd_service:
    name: "{{ web_name }}"
    state: stopped
    enabled: false
  when: web_described.stat.exists

- name: Stop the service without systemd
  ansible.builtin.command:
    cmd: "{{ web_daemon }} --stop --retry 10 --oknodo"
    removes: "{{ web_pidfile }}"

- name: Remove its files
  ansible.builtin.file:
    path: "{{ item }}"
    state: absent
  loop: ["{{ web_settings }}", "{{ web_unit }}", "{{ web_pidfile }}"]

- name: Remove its account
  ansible.builtin.user:
    name: "{{ web_name }}"
    state: absent
