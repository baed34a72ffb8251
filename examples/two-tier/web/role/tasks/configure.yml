- name: Write the settings, which hold the password
  ansible.builtin.copy:
    content: "{{ app.config | combine({'database': web_login}) | to_nice_json }}\n"
    dest: "{{ web_settings }}"
    group: "{{ web_name }}"
    mode: "0640"

# Once for the whole rollout, before any unit serves the new code. The old code must be able to live with the new schema.
- name: Migrate the database
  ansible.builtin.command: /usr/bin/python3 {{ app.files }}/notes.py migrate {{ web_settings }}
  run_once: true
  when: web_databases | length > 0
  register: web_migration
  changed_when: web_migration.stdout != ''

# No handler: a step that was cut short runs again, and would then find its files unchanged.
- name: Ask which build is serving
  ansible.builtin.uri:
    url: "{{ web_url }}"
    use_proxy: false
  register: web_running
  failed_when: false

- ansible.builtin.import_tasks: restart.yml
  when: web_running.build | default('') != app.files | basename

# A unit that fails here stops the rollout.
- name: Check its health
  ansible.builtin.uri:
    url: "{{ web_url }}"
    use_proxy: false
    status_code: "{{ 200 if web_databases else 503 }}"
  register: web_health
  until: web_health is succeeded and web_health.build | default('') == app.files | basename
  retries: 40
  delay: 0.5
