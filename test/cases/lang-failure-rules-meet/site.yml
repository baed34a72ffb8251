# Which hosts go on where the rules for failure meet. Each play has hosts of its own, and the recap tells what they ran.
# The witness keeps a play from losing all its hosts, which would end the run.
- name: a run_once task fails inside rescue
  hosts: once:witness
  gather_facts: false
  tasks:
    - {meta: end_host, when: inventory_hostname == 'witness'}
    - block:
        - block:
            - {fail: {}, when: inventory_hostname != 'once3'}
          rescue:
            - {fail: {}, run_once: true}
          always:
            - debug: {}
      rescue:
        - debug: {}
    - debug: {}

- name: clear_host_errors after always, and after a failure in an import
  hosts: cleared
  gather_facts: false
  tasks:
    - block:
        - {fail: {}, when: inventory_hostname == 'cleared1'}
      always:
        - debug: {}
    - {import_tasks: fail.yml, when: inventory_hostname == 'cleared2'}
    - debug: {}
    - meta: clear_host_errors
    - set_fact: {seen: "{{ ansible_play_hosts }} {{ ansible_failed_hosts }}."}

- name: force_handlers, with a handler that fails before another
  hosts: forced
  gather_facts: false
  force_handlers: true
  pre_tasks:
    - {debug: {}, changed_when: inventory_hostname != 'forced2', notify: [first, second]}
  tasks:
    - {debug: {}, run_once: true}
    - {fail: {}, when: inventory_hostname == 'forced3'}
  handlers:
    - {name: first, fail: {}, when: inventory_hostname == 'forced1'}
    - {name: second, debug: {}}

- name: a rescue section that the tags leave empty is none
  hosts: tagged
  gather_facts: false
  tasks:
    - block:
        - {fail: {}, when: inventory_hostname == 'tagged1'}
      rescue:
        - {debug: {}, tags: left_out}

- name: a role's parameter outranks the variables of its own include_role
  hosts: tagged
  gather_facts: false
  roles:
    - {role: outer, origin: parameter}

- name: end_host in rescue, and a handler that is rescued
  hosts: ended
  gather_facts: false
  tasks:
    - block:
        - {debug: {}, changed_when: true, notify: failing}
        - meta: flush_handlers
      rescue:
        - {meta: end_host, when: inventory_hostname == 'ended1'}
        - debug: {}
  handlers:
    - {name: failing, fail: {}}

- hosts: limited
  gather_facts: false
  tasks:
    - {fail: {}, when: inventory_hostname == 'limited1'}

- hosts: all
  gather_facts: false
  tasks:
    - copy:
        dest: "{{ playbook_dir }}/out/going-on"
        content: |
          {% for host in ansible_play_hosts %}
          {{ host }} {{ hostvars[host].seen | default('') }}
          {% endfor %}
      run_once: true

- name: any_errors_fatal with max_fail_percentage around always, in batches that had lost a host before
  hosts: limited:fatal
  gather_facts: false
  serial: [3, 4]
  any_errors_fatal: true
  max_fail_percentage: 30
  tasks:
    - block:
        - {fail: {}, when: "inventory_hostname in ['limited2', 'fatal1']"}
      always:
        - debug: {}
        - debug: {}
    - debug: {}
