# Each edit is made in place, to a file that the agent has seen already.
- hosts: all
  become: true
  gather_facts: false
  tasks:
    - shell: |
        touch /etc/sudoers.d/site /etc/site-rules /etc/site-variables /etc/security/limits.d/site.conf /etc/profile.d/site.sh
        printf '@include site-rules\nDefaults env_file=/etc/site-variables\n' >>/etc/sudoers
        sed -i '1a session required pam_env.so\nsession required pam_env.so envfile=/etc/default/locale' /etc/pam.d/sudo
        echo 'session optional pam_umask.so' >>/etc/pam.d/common-session-noninteractive
        echo 10.213.0.1 proxy.test >>/etc/hosts
    - process_view:

    - shell: echo 'Defaults secure_path=/opt/site:/usr/sbin:/usr/bin' >>/etc/sudoers.d/site
    - name: secure_path
      shell: test "$PATH" = /opt/site:/usr/sbin:/usr/bin
    - process_view:
      register: r
      failed_when: not r.env.PATH.startswith("/opt/site")
    - shell: echo 'root soft nofile 999' >>/etc/security/limits.d/site.conf
    - name: Limits
      shell: test "$(ulimit -n)" = 999

    - name: Each item of a loop sees what the one before it did
      shell: "{{ item }}"
      loop:
        - echo SITE=one >>/etc/site-variables
        - test $SITE = one && test $(wc -l </etc/site-variables) = 1
        - echo FROM_PAM DEFAULT=two >>/etc/security/pam_env.conf
        - test $FROM_PAM = two
        - echo LC_PAPER=POSIX >>/etc/default/locale
        - test $LC_PAPER = POSIX
        - usermod -aG staff root
        - id -Gn | grep staff
        - sed -i 's/^UMASK.*/UMASK 023/; s/^USERGROUPS_ENAB.*/USERGROUPS_ENAB no/' /etc/login.defs
        - test $(umask) = 0023
        - sed -i /pam_umask/d /etc/pam.d/common-session-noninteractive
        - test $(umask) = 0022
        - echo 'Defaults umask=0027' >>/etc/site-rules
        - test $(umask) = 0027
    - name: The umask of new files
      file: {path: /tmp/masked, state: touch}
      register: r
      failed_when: r.mode != "0640"

    - shell: echo http_proxy=http://proxy.test:8000 >>/etc/environment
    - name: A proxy from /etc/environment
      uri: {url: "http://nowhere.test/"}

    - name: The profile of a login shell
      become_flags: -i
      shell: "{{ item }}"
      loop:
        - echo export SHARED=three >>/etc/profile.d/site.sh
        - test $SHARED = three
        - echo export OWN=four >>~/.profile
        - test $OWN = four

    - process_view:
    - command: hostname renamed
    - process_view:
      register: r
      failed_when: r.node != "renamed"

    - name: A locale that is made during the run
      environment: {LC_ALL: xx_XX.utf8}
      block:
        - process_view:
          register: r
          failed_when: r.env.LC_ALL == "xx_XX.utf8"
        - command: cp -r /usr/lib/locale/C.utf8 /usr/lib/locale/xx_XX.utf8
        - process_view:
          register: r
          failed_when: r.env.LC_ALL != "xx_XX.utf8"

- name: The login user
  hosts: all
  gather_facts: false
  tasks:
    - process_view:
    - command: usermod -aG staff deploy
      become: true
    - name: Groups and PAM's variables last as long as the connection
      shell: &old_login '! id -Gn | grep staff && test -z "$http_proxy"'

    - lineinfile: {path: ~/.bashrc, line: "export FROM_BASHRC=five; umask 077", insertbefore: BOF}
    - name: The login shell's files are read for each task
      shell: test $FROM_BASHRC = five && test $(umask) = 0077
    - process_view:
      register: r
      failed_when: r.env.FROM_BASHRC != "five"
    - shell: test $(umask) = 0077
      become: true
    - shell: *old_login
    - lineinfile: {path: ~/.bashrc, regexp: FROM_BASHRC, line: export FROM_BASHRC=six}
    - shell: test $FROM_BASHRC = six && test $(umask) != 0077

    - meta: reset_connection
    - shell: id -Gn | grep staff && test -n "$http_proxy"

    - name: A home folder is replaced, twice
      include_tasks: new_home.yml
      loop: [first, second]

    - shell: echo 'deploy ALL=(ALL) ALL' >>/etc/sudoers.d/site
      become: true
    - name: The rules themselves
      command: "true"
      become: true
      register: r
      ignore_errors: true
    - assert: {that: "'Missing sudo password' in r.msg"}
