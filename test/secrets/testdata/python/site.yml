- hosts: solo
  gather_facts: false
  vars:
    ansible_python_interpreter: /usr/bin/python3
    ansible_async_dir: "{{ playbook_dir }}/out"
    here: "{{ playbook_dir }}"
  tasks:
    - file: {path: out, state: directory}
    - {blurt: {folder: "{{ here }}", source: result}, register: result}
    - {blurt: {folder: "{{ here }}", source: "{{ item }}", note: "{{ result.said }}"}, loop: [item], register: looped}
    - {blurt: {folder: "{{ here }}", source: background}, async: 300, poll: 1, register: background}
    - {blurt: {folder: "{{ here }}", source: crash}, register: crashed, ignore_errors: true}
    - {blurt: {folder: "{{ here }}", source: garbage}, register: garbled, ignore_errors: true}
    - {blurt: {folder: "{{ here }}", source: over-plugin}, vars: {ansible_connection: nearby}, register: foreign}
    - {tell: {}, register: told}
    - tell: {aloud: true}
    - set_fact:
        all:
          - "{{ [result, looped, background, crashed, garbled, foreign, told, ansible_facts.learned] }}"
          - "{{ 'given/filter' | tell }}"
          - "{{ lookup('tell', 'given/lookup') }}"
    - debug: {var: all}
    - {name: "Use {{ result.said }}", debug: {msg: "{{ item | b64encode }}"}, loop: "{{ [result.said, told.said] }}"}
    - {command: "echo {{ background.said }}"}
    - {fail: {msg: "{{ all | to_nice_yaml }}"}, ignore_errors: true}
    - copy: {content: "{{ all | to_nice_json }}", dest: out/all}
