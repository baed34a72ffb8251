# register with named expressions, and _task in a task's own conditions.
- hosts: all
  gather_facts: false
  vars: {suffix: "-x"}
  tasks:
    - command: printf 'north\nsouth'
      register:
        whole: _task.result
        second: _task.result.stdout_lines[1]
        joined: second ~ suffix ~ local
        later: last | upper
        last: whole.stdout_lines | first
        braces: "'{{ suffix }}'"
        number: 1 + 1
        pair: (1, 2)
        nothing: none
        same: _task.polymorphic_result.rc
        no_loop: _task.loop_result is defined
        no_key: _task.other is defined
      vars: {local: "-{{ inventory_hostname }}"}
      changed_when: "'east' in _task.result.stdout or second != 'south'"
    - command: sh -c 'exit 3'
      failed_when: _task.result.rc not in [0, 3]
      register: {code: _task.result.rc, forgiven: _task.result.failed, verdict: _task.result.failed_when_result}
    - command: sh -c 'exit 4'
      failed_when: _task.result.rc != 4
    - shell: echo x >> {{ playbook_dir }}/out/{{ inventory_hostname }}.tries; wc -l < {{ playbook_dir }}/out/{{ inventory_hostname }}.tries
      register: {tries: _task.result.stdout | int, attempts: _task.result.attempts}
      until: tries == 3 and _task.result.attempts == 3
      retries: 5
      delay: 0
    - command: "true"
      when: false
      register: {was_skipped: _task.result.skipped, fallback: _task.result.stdout | default('none')}
    - set_fact: {second: changed, fresh: 7}
      register: {doubled: fresh * 2, from_facts: _task.result.ansible_facts.fresh}
    - debug: {msg: "{{ _task.result is defined }} {{ _task is defined }} {{ code }}"}
      when: _task.result is undefined and code == 3
      register: {before: _task.result.msg, code: 5 + 0}
    - command: echo {{ inventory_hostname }}
      run_once: true
      register: {first: _task.result.stdout, who: inventory_hostname}
    - command: echo delegated
      delegate_to: ash
      delegate_facts: true
      register: {delegated: _task.result.stdout ~ inventory_hostname}
    - command: echo hidden-text
      no_log: true
      register: {hidden: _task.result.stdout}
    - command: echo '{{ "{{" }} 6 * 7 }}'
      register: {from_host: _task.result.stdout}
      notify: note
    - command: "true"
      register: {}
    - include_tasks: empty.yml
      register: {included: _task.result.changed}
    - meta: flush_handlers
    - copy:
        dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}"
        content: |
          {% for name in names.split() %}
          {{ name }} {{ lookup('vars', name) | to_json }}
          {% endfor %}
          {{ whole.changed }} {{ hostvars.ash.delegated }} {{ hostvars.ash._task is defined }}
      vars:
        names: >-
          second joined later last braces number pair nothing same no_loop no_key code forgiven verdict tries attempts
          was_skipped fallback doubled from_facts before first who delegated hidden from_host included handled
  handlers:
    - name: note
      command: echo handled
      register: {handled: _task.result.stdout}
