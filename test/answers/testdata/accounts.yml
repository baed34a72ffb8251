# test/lab/directory lists the accounts.
- hosts: all
  become: true
  gather_facts: false
  vars:
    key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl test
  tasks:
    - file: {path: "~Alice/app", state: directory, owner: alice@corp.example, group: Domain Users}
      register: r
      failed_when: "[r.path, r.uid, r.gid, r.owner, r.group] != ['/home/corp/alice/app', 20001, 20000, 'alice', 'domain users']"
    - file: {path: "~alice@corp.example/app", state: directory, owner: ALICE, group: DOMAIN USERS@corp.example}
      register: r
      failed_when: r is changed
    - file: {path: "~Alice", owner: Alice}
    - copy: {dest: "~Alice/app/copied", content: text, owner: Bob@far.example, group: Far Users@far.example}
      register: r
      failed_when: "[r.uid, r.gid] != [30001, 30000]"
    - lineinfile: {path: "~Alice/app/edited", line: text, create: true, owner: Alice, group: Web Admins}
    - stat: {path: /home/corp/alice/app/copied}
      register: r
      failed_when: "[r.stat.pw_name, r.stat.gr_name] != ['bob@far.example', 'far users@far.example']"
    - find: {paths: "~Alice/app", patterns: edited}
      register: r
      failed_when: "[r.files[0].pw_name, r.files[0].gr_name] != ['alice', 'web admins']"
    - command: {cmd: echo ~Alice ~4711 ~Bob ~20001 ~-s/x, chdir: "~Alice/app"}
      register: r
      failed_when: r.stdout != "/home/corp/alice /home/corp/4711 ~Bob ~20001 ~-s/x"
    - name: A name that must be qualified
      file: {path: "~Alice/app", owner: Bob}
      register: r
      failed_when: "'failed to look up user Bob' not in r.msg"

    - command: tar -cf /tmp/owned.tar --owner Alice:1 --group 'Web Admins:1' -C /etc hostname
    - unarchive: {src: /tmp/owned.tar, dest: "~Alice/app", remote_src: true}
    - stat: {path: "~Alice/app/hostname"}
      register: r
      failed_when: "[r.stat.uid, r.stat.gid] != [20001, 20010]"

    - file: {path: "~4711", state: directory}
    - ansible.posix.authorized_key: {user: "{{ item }}", key: "{{ key }}"}
      loop: [Alice, "4711"]
    - command: stat -c %u:%g /home/corp/alice/.ssh/authorized_keys /home/corp/4711/.ssh/authorized_keys
      register: r
      failed_when: r.stdout_lines != ["20001:20000", "20002:20000"]
    - cron: {user: Alice, name: job, job: "true"}
    - getent: {database: passwd, key: Alice}
    - assert: {that: "ansible_facts.getent_passwd.alice[1] == '20001'"}

    - user: {name: "{{ item }}", group: Domain Users}
      loop: [Alice, alice@corp.example, "4711"]
      register: r
      failed_when: r is changed or r.group != 20000
    - group: {name: Domain Users}
      register: r
      failed_when: r is changed or r.gid != 20000
    - name: Memberships that the directory holds
      user: {name: alice, groups: [Web Admins, Domain Users], append: "{{ item }}"}
      loop: [true, false]
      register: r
      failed_when: r is changed
    - user: {name: Alice, groups: staff, append: true}
    - user: {name: local, group: Domain Users}
      register: r
      failed_when: r.group != 20000
    - command: grep -ci -e alice -e ^4711 /etc/passwd
      register: r
      failed_when: r.stdout != "0"

    - name: Become a user by another spelling
      become_user: Alice@corp.example
      block:
        - setup: {gather_subset: ["!all", "!min", user]}
        - assert: {that: ["ansible_facts.user_uid == 20001", "ansible_facts.user_dir == '/home/corp/alice'"]}
        - cron: {user: alice, name: own job, job: "true"}
        - file: {path: "~/own", state: touch, group: Web Admins}
          register: r
          failed_when: "[r.dest, r.uid, r.gid] != ['/home/corp/alice/own', 20001, 20010]"

    - name: A local account of the same name
      lineinfile: {path: /etc/passwd, line: "alice:x:1500:100::/home/local-alice:/bin/sh"}
    - file: {path: /tmp/whose, state: touch, owner: alice}
      register: r
      failed_when: r.uid != 1500
    - lineinfile: {path: /etc/nsswitch.conf, regexp: "^passwd:", line: "passwd: sss files"}
    - name: Now the directory comes first
      file: {path: /tmp/whose, owner: alice}
      register: r
      failed_when: r.uid != 20001
    - user: {name: alice}
      register: r
      failed_when: r.home != "/home/corp/alice"
