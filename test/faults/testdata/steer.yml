- hosts: mocks
  tasks:
    - ping:
    - ping:
      loop: [1, 2]
    - ping:
      delegate_to: liar
      delegate_facts: true
    - copy: {content: text, dest: /nowhere}
    - assert:
        that:
          - groups.all == ['sound', 'liar']
          - group_names == ['mocks']
          - forged == []
        fail_msg: "{{ forged }}"
      vars:
        forged: "{{ hostvars.liar | dict2items | selectattr('value', 'eq', 'forged') | map(attribute='key') | list }}"
  handlers:
    - name: forged
      fail:
