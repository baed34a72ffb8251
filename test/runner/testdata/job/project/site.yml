- hosts: gone
  gather_facts: false
  ignore_unreachable: true
  tasks:
    - ping:
- hosts: nothing
- name: Every kind of event
  hosts: here
  gather_facts: false
  roles: [web]
  tasks:
    - name: Change
      copy: {content: "new\n", dest: "{{ playbook_dir }}/written", mode: "0644"}
      notify: Handler
    - name: Skip
      ping:
      when: false
    - name: Loop
      assert: {that: item != 'bad'}
      with_items: [good, bad, skipped]
      when: item != 'skipped'
      ignore_errors: true
    - name: Hide
      debug: {msg: private}
      no_log: true
    - block:
        - name: Retry
          command: "false"
          register: attempt
          until: attempt is succeeded
          retries: 1
          delay: 0
      rescue:
        - include_tasks: included.yml
    - meta: flush_handlers
    - fail: {msg: the end}
  handlers:
    - name: Handler
      ping:
