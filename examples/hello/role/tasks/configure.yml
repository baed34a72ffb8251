# A step may be run again after it was cut short, so this one asks the service what it runs and relies on no handler.
- name: Write the settings
  ansible.builtin.copy:
    content: "{{ app.config | combine({'setup': hello_setup}) | to_nice_json }}\n"
    dest: "{{ hello_settings }}"
    mode: "0644"

- name: Ask what is running
  ansible.builtin.uri:
    url: http://127.0.0.1:{{ app.config.port }}/
  register: hello_running
  failed_when: false

- name: Restart the service
  when: hello_running.setup | default('') != hello_setup
  block:
    - ansible.builtin.import_tasks: stop.yml

    - name: Start the service
      ansible.builtin.command: >-
        start-stop-daemon --start --background --make-pidfile --pidfile {{ hello_pidfile }} --chuid {{ app.name }}
        --startas /usr/bin/python3 -- -S {{ app.files }}/server.py {{ hello_settings }}

    - name: Wait until it answers
      ansible.builtin.wait_for:
        port: "{{ app.config.port }}"
        sleep: 1
        timeout: 30
