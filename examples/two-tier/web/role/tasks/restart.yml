- name: Look for systemd
  ansible.builtin.stat:
    path: /run/systemd/system
  register: web_systemd

- when: web_systemd.stat.exists
  block:
    - name: Describe the service to systemd
      ansible.builtin.template:
        src: service.j2
        dest: "{{ web_unit }}"
        mode: "0644"

    - name: Restart the service
      ansible.builtin.systemd_service:
        name: "{{ web_name }}"
        state: restarted
        enabled: true
        daemon_reload: true

- when: not web_systemd.stat.exists
  block:
    - name: Stop the service without systemd
      ansible.builtin.command:
        cmd: "{{ web_daemon }} --stop --retry 10 --oknodo"
        removes: "{{ web_pidfile }}"

    # With root's HOME, the driver would look there for a certificate, and fail.
    - name: Start the service without systemd
      ansible.builtin.command: >-
        {{ web_daemon }} --start --background --make-pidfile --chuid {{ web_name }} --output /var/log/{{ web_name }}.log
        --startas /usr/bin/env -- --ignore-environment /usr/bin/python3 {{ app.files }}/notes.py serve {{ web_settings }}
