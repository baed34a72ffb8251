- name: Stop the service
  ansible.builtin.command: start-stop-daemon --stop --retry 10 --remove-pidfile --pidfile {{ hello_pidfile }} --user {{ app.name }}
  register: hello_stop
  changed_when: hello_stop.rc == 0
  failed_when: hello_stop.rc not in [0, 1]
