# Checks where hosts go after failures in includes, handlers, rescue and always sections, and what the lists of hosts say.
- hosts: all
  gather_facts: false
  handlers:
    - {name: mend, set_fact: {trail: "{{ trail + ['mend'] }}"}}
    # Not in classic: ansible-core 2.17 counts a rescued handler as failed.
    - {name: break, fail: {}, when: inventory_hostname == 'box' and ansible_version.minor > 18}
    - {name: chain, include_tasks: note.yml, vars: {word: chained}}
  tasks:
    - set_fact: {trail: []}
    - block:
        - include_tasks: {file: "{{ 'absent.yml' if inventory_hostname == 'oak' else 'note.yml' }}"}
          vars: {word: included}
      rescue:
        - set_fact: {trail: "{{ trail + ['missing file', ansible_play_hosts | length] }}"}
    - block:
        - block:
            - {fail: {msg: inner}, when: inventory_hostname == 'yew'}
          always:
            - set_fact: {trail: "{{ trail + ['inner always', ansible_play_batch] }}"}
      rescue:
        - set_fact: {trail: "{{ trail + [ansible_failed_result.msg, ansible_failed_task.action] }}"}
    - block:
        - {debug: {msg: x}, changed_when: true, notify: [chain, break, mend]}
        - meta: flush_handlers
      rescue:
        - set_fact: {trail: "{{ trail + ['handler failed'] }}"}
    - block:
        - {include_role: {name: absent}, when: inventory_hostname == 'oak'}
      rescue:
        - set_fact: {trail: "{{ trail + ['missing role'] }}"}
    - block:
        - {debug: {msg: x}, diff: "{{ 'maybe' }}"}
      rescue:
        - set_fact: {trail: "{{ trail + ['bad keyword'] }}"}
    - {debug: {msg: x}, changed_when: true, notify: mend, failed_when: inventory_hostname == 'oak', ignore_errors: true}
    - {meta: end_host, when: inventory_hostname == 'yew'}
    - {fail: {}, when: inventory_hostname == 'box'}
    - set_fact: {trail: "{{ trail + [ansible_play_hosts, ansible_play_hosts_all] }}"}

- hosts: all
  gather_facts: false
  tasks:
    - name: Write observations
      copy:
        dest: "{{ playbook_dir }}/out/trails.json"
        content: "{{ [ansible_play_hosts] + groups.all | map('extract', hostvars, 'trail') | list | to_json | from_json }}\n"
        mode: "0644"
      run_once: true
