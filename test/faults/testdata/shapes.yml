- hosts: mocks
  gather_facts: false
  ignore_errors: true
  tasks:
    - gather_facts:
    - command: "true"
      register: answer
      until: answer is changed
      retries: 1
      delay: 0
    - ping:
      loop: [1, 2]
    - debug: {var: answer}
    - copy: {content: text, dest: /nowhere}
    - template: {src: settings.j2, dest: /nowhere}
    - fetch: {src: ~/file, dest: "{{ dir }}/fetched"}
    - raw: "true"
    - script: slow.sh
    - async_status: {jid: "1"}
