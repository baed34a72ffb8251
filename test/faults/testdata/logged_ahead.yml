- hosts: all
  become: true
  gather_facts: false
  tasks:
    - ping: {data: first}
    - ping: {data: second}
      register: answer
    - ping: {data: last}
    - meta: end_host
      when: answer.ping == 'second'
    - ping: {data: never}
