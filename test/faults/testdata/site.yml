- hosts: all
  become: true
  gather_facts: false
  vars:
    note: echo {{ run }} {{ step }} >>/var/log/commands
  tasks:
    # These change nothing, so a fault may meet answers that were had ahead.
    - file: {path: /srv/managed, state: directory}
    - stat: {path: "/srv/managed/{{ item }}"}
      loop: [settings, lines]
    - lineinfile: {path: /srv/managed/lines, line: old}
    - name: first
      shell: "{{ note }}"
      vars: {step: first}
    - copy: {src: "{{ large }}", dest: /srv/managed/large, mode: "0640", owner: deploy}
      notify: Restart
    - name: loop
      shell: "{{ note }}; sleep 0.02"
      vars: {step: "loop-{{ item }}"}
      loop: [1, 2, 3]
    - template: {src: settings.j2, dest: /srv/managed/settings, mode: "0600"}
    - copy: {content: "{{ item * 100000 }}", dest: "/srv/managed/{{ item }}", mode: "0644"}
      loop: [left, right]
    - lineinfile: {path: /srv/managed/lines, line: added, mode: "0604"}
    - template: {src: settings.j2, dest: /srv/managed/settings, mode: "0600"}
    - lineinfile: {path: /srv/managed/lines, line: old}
    - stat: {path: /srv/managed/large}
    - lineinfile: {path: /srv/managed/lines, line: added, mode: "0604"}
    - slurp: {src: /srv/managed/lines}
      register: lines
      failed_when: "'added' not in lines.content | b64decode"
    - name: last
      shell: "{{ note }}; sleep 0.05"
      vars: {step: last}
  handlers:
    - name: Restart
      shell: "{{ note }}"
      vars: {step: Restart}
