- hosts: all
  become: true
  gather_facts: false
  tasks:
    - command: touch /tmp/audited
    - ansible.builtin.file: {dest: "/tmp/{{ item }}", state: touch}
      loop: "{{ range(200) | list }}"
      when: many
    - ansible.builtin.file: {dest: /tmp/file, state: touch, mode: "0644"}
    - user: {name: audited, password: $6$hush$hush}
    - copy: {content: hush-content, dest: /tmp/copied}
    - shell: echo https://me:hush-url@example.test/ me:hush-bare@example.test
    - shell: echo hush-no-log
      no_log: true
    - shell: echo hush-no-syslog
      vars: {ansible_no_target_syslog: true}
    - shell: "echo before {{ vaulted }} after"
    - file: {name: "/tmp/{{ vaulted }}", state: absent}
    - command: echo in the background
      async: 30
      poll: 1
    - ping:
      vars: {ansible_syslog_facility: LOG_LOCAL3, ansible_target_log_info: job 7}
