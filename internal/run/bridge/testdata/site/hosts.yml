# For lab_test.go. Passes under ansible-playbook too.
- hosts: h1
  gather_facts: true
  gather_subset: ["!all"]
  tags: native
  vars: {colour: red}
  become: true
  tasks:
    - {copy: {content: "{{ ansible_facts.hostname }}\n", dest: /srv/name, owner: bob, mode: "0640"}}
    - {lineinfile: {path: /srv/name, line: more}}
    - {fetch: {src: /srv/name, dest: name, flat: true}}
    - {shell: echo $WORD, environment: {WORD: job}, async: 30, poll: 1, register: job}
    - assert: {that: ["lookup('file', 'name').split() == ['h1', 'more']", job.stdout == 'job']}

- hosts: h1
  vars: {ansible_user: alice}
  tasks:
    - include_tasks: as.yml
      loop:
        - {method: sudo, user: root, password: alice-word}
        - {method: sudo, user: bob, password: alice-word}
        - {method: su, user: bob, password: bob-word}
      tags: always
