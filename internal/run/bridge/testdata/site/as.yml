- become: true
  become_method: "{{ item.method }}"
  become_user: "{{ item.user }}"
  vars: {ansible_become_password: "{{ item.password }}"}
  block:
    - {whoami: {say: "it's me"}, register: scripted}
    - {probe: {}, register: probed}
    - {copy: {content: mine, dest: "/var/tmp/of-{{ item.user }}"}, register: copied}
    - assert: {that: [scripted.user == item.user, 'scripted.said == "it''s me"', probed.word == 'hello', copied.owner == item.user]}
    - {compiled: {n: [1]}, register: compiled, failed_when: "compiled.got.n != [1]", tags: programs}
