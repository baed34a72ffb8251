# What gives one result up to ansible-core 2.20, and another from 2.21 or 2.22 on.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    work: "{{ playbook_dir }}/work"
  environment: {GIT_AUTHOR_NAME: a, GIT_AUTHOR_EMAIL: a@b, GIT_COMMITTER_NAME: a, GIT_COMMITTER_EMAIL: a@b}
  tasks:
    - shell: mkdir -p {{ work }}/tree/inner && cd {{ work }} && git init -q -b trunk origin && git -C origin commit -q --allow-empty -m one
    - &checkout {git: {repo: "{{ work }}/origin", dest: "{{ work }}/clone", version: trunk}, register: checkout}
    - command: git -C {{ work }}/clone commit -q --allow-empty -m two
    - *checkout
    - copy: {src: "{{ work }}/tree", dest: "{{ playbook_dir }}/out/", remote_src: true, directory_mode: "0711"}
    - {stat: {path: "{{ playbook_dir }}/site.yml"}, register: status}
    - {find: {paths: "{{ playbook_dir }}", patterns: site.yml}, register: found}
    - {tempfile: {path: "{{ work }}", prefix: tree/x}, register: temporary}
    - {user: {name: nobody, append: true, create_home: false}, check_mode: true, register: appended}
    - {user: {name: nobody}, check_mode: true, register: homeless}
    - {debug: {msg: x}, loop: [1], loop_control: {loop_var: a-b, label: x}, register: named}
    - setup: {gather_subset: '!all,!min,distribution'}
    - template: {src: "{{ lookup('first_found', ['note', 'fallback']) }}", dest: "{{ playbook_dir }}/out/note"}
    - copy:
        dest: "{{ playbook_dir }}/out/seen"
        content: |
          git {{ checkout is failed }}
          sizes {{ status.stat.disk_usage_bytes | default(-1) == 512 * status.stat.blocks }} {{ found.files[0].blocks is defined }}
          refused {{ temporary is failed }} {{ appended is failed }} {{ named is failed }}
          user {{ homeless.changed }} {{ homeless['groups'] is defined }}
          facts {{ 'distribution_cpe_name' in ansible_facts }}
          {{ '%f %%f %z %Z' | strftime(1.5, utc=true) }} [{{ '%z%Z' | strftime(1) == '' }}]
          {% for salt in ['abc', 'mysalt', 'abcdefg', 'mysaltmysaltmysa'] %}
          {{ 'pw' | password_hash('sha512', salt, rounds=5000) }} {{ 'pw' | password_hash('md5', salt[:8]) }}
          {% endfor %}
