# A register expression that fails makes its task fail, and leaves only its own variable undefined.
- hosts: all
  gather_facts: false
  vars: {bad: before}
  tasks:
    - command: echo one
      register: {good: _task.result.stdout, bad: _task.result.absent, whole: _task.result}
      ignore_errors: true
      notify: never
    - block:
        - set_fact: {lost: 1}
          register: {broken: 1 +}
      rescue:
        - set_fact: {rescued: "{{ ansible_failed_result.failed }} {{ ansible_failed_task.register }}"}
    - command: "true"
      when: false
      register: {of_skipped: _task.result.stdout}
      ignore_errors: true
    - command: "true"
      register: {circle: circle + 1}
      ignore_errors: true
    - command: "true"
      register: {constant: 5, listed: [_task.result.rc], flag: true, empty: null, blank: ''}
      ignore_errors: true
    - command: "true"
      register: {braces: "{{ _task.result.rc }}", omitted: omit}
      ignore_errors: true
    - command: echo {{ absent }}
      register: {unprepared: _task.result is failed}
      ignore_errors: true
    - command: "true"
      loop: "{{ absent }}"
      register: {bad_loop: _task.result is failed}
      ignore_errors: true
    - command: "true"
      loop: [1, 2]
      register: {in_loop: absent}
      ignore_errors: true
    - command: "true"
      loop: [1, 2]
      loop_control: {break_when: absent}
      register: {items_run: _task.loop_result.results | length}
      ignore_errors: true
    - block:
        - command: "true"
          failed_when: false
          register: {judged: absent}
        - set_fact: {went_on: true}
      rescue:
        - debug: {msg: rescued}
    - copy:
        dest: "{{ playbook_dir }}/out/seen"
        content: |
          {% for name in names.split() %}
          {{ name }} {{ lookup('vars', name, default='absent') | default('undefined') | to_json }}
          {% endfor %}
          {{ whole.failed }}
      vars:
        names: good bad lost broken rescued of_skipped circle constant listed flag empty blank braces omitted unprepared bad_loop in_loop items_run judged went_on
    - command: "false"
      register: {last: absent}
  handlers:
    - name: never
      file: {path: "{{ playbook_dir }}/out/handled", state: touch}
