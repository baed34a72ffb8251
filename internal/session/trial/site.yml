# muster runs this before it relies on an ansible-core that is newer than any it knows. plugins.py has the plugins.
- hosts: listed
  connection: local
  gather_facts: false
  vars:
    ansible_python_interpreter: "{{ ansible_playbook_python }}"
    ansible_remote_tmp: "{{ playbook_dir }}/tmp"
    gappy: {sum: "{{ 1 + 1 }}", gap: "{{ nowhere }}"}
  tasks:
    - {name: A module, trial_module: {token: Xq7-trial-token}, register: answered}
    - {name: An action, trial: {}, register: acted}
    - {name: A failing action, trial: {refuse: true}, register: refused, ignore_errors: true}
    - {name: The fact cache, set_fact: {kept: 1, cacheable: true}}
    - name: What the plugins did
      assert:
        that:
          - answered.got_token and acted.got_token
          - refused is failed and 'refused' in refused.msg
          - gappy | trial('sum') == 2
          - gappy | trial('gap') | default('none') == 'none'
          - hostvars | trial(inventory_hostname) | trial('from_inventory')
          - 2 is trial
          - lookup('trial', 'gappy.sum') == 2
          - from_vars and from_callback
          - lookup('file', 'cached').endswith('solo')
          - "'ok A module' in lookup('file', 'heard') and 'failed A failing action' in lookup('file', 'heard')"
          - "'Xq7' not in lookup('file', 'heard')"
