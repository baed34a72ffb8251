# Passes under ansible-playbook too.
- name: objects
  hosts: near, ferry
  connection: local
  tags: [all_of_it]
  vars:
    greeting: bon jour
  tasks:
    - count:
    - count:
      poll: 7
      when: "true"
      register: counted
    - assert:
        that:
          - "[counted.calls, counted.poll, counted.play, counted.others] == [['near'], 7, 'objects', ['ferry']]"
          - hostvars.near.stamp == "read"
      run_once: true
