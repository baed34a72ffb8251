- name: Everything the console shows
  hosts: web
  gather_facts: false
  tasks:
    - name: Message
      debug: {msg: "héllo\nworld"}
      changed_when: true
      notify: restart
    - debug: {var: group_names}
    - debug: {msg: hidden, verbosity: 3}
    - name: Variable in a loop
      debug: {var: item}
      loop: [1, {a: b}]
      when: item != 1
    - name: Skipped
      ping:
      when: false
    - name: Empty loop
      ping:
      loop: []
    - name: Delegated
      ping:
      delegate_to: helper
    - assert: {that: true}
    - assert: {that: true, quiet: true}
    - assert: {that: 1 == 2}
      ignore_errors: true
    - name: Failed items
      fail: {msg: "no {{ item }}"}
      loop: [a, b]
      loop_control: {label: "<{{ item }}>"}
      ignore_errors: true
    - name: Hidden
      debug: {msg: "{{ item }}"}
      loop: [one]
      no_log: true
    - name: Retried
      debug: {msg: again}
      until: false
      retries: 2
      delay: 0
      ignore_errors: true
    - include_tasks: included.yml
      loop: [first]
    - name: Diff
      copy: {content: "a\nb", dest: ./never-written}
      check_mode: true
      diff: true
    - block:
        - fail:
      rescue:
        - set_stats: {data: {total: 3}}
  handlers:
    - name: restart
      debug: {msg: restarted}
- hosts: nothing:&web
  gather_facts: false
