# A become command that gives up for a reason other than the password leaves a result that the task can judge.
- hosts: all
  gather_facts: false
  vars: {ansible_become_exe: "{{ playbook_dir }}/refuse", ansible_pipelining: true}
  tasks:
    - {command: "true", become: true, become_user: nobody-at-all, register: forgiven, failed_when: false}
    - {ping: , become: true, become_user: nobody-at-all, register: retried, until: retried is success, retries: 1, delay: 0, ignore_errors: true}
    - copy:
        dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}"
        mode: "0644"
        content: "{{ forgiven.failed }} {{ forgiven.rc }} {{ 'unknown user' in forgiven.module_stderr }} {{ retried.failed }} {{ retried.attempts }}\n"
