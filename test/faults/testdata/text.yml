- hosts: mocks
  gather_facts: false
  tasks:
    - debug: {msg: "{{ fact | default('not cached yet') }}"}
    - setup:
    - command: "true"
      register: answer
    - set_fact:
        copied: "{{ answer.stdout }}"
        joined: "{{ answer.stdout_lines | map('trim') | join }} {{ nested | to_json | from_json }} {{ fact | b64encode | b64decode }}"
        cacheable: true
    - name: "{{ copied }}"
      debug: {msg: "{{ item }} {{ joined }} {{ hostvars[inventory_hostname].fact }} {{ lookup('vars', 'fact') }}"}
      with_items: "{{ nested[0] | list + answer.stdout_lines }}"
    - debug: {var: answer}
    - debug: {var: "{{ copied }}"}
      ignore_errors: true
    - assert: {that: "{{ copied }}", fail_msg: "{{ copied }}"}
      ignore_errors: true
    - add_host: {name: added, note: "{{ copied }}"}
    - copy: {content: "{{ hostvars.added.note }}", dest: "{{ dir }}/rendered"}
      delegate_to: sound
