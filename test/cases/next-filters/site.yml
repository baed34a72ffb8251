# The filters and options that ansible-core 2.21 and 2.22 added.
- hosts: all
  gather_facts: false
  vars_files: [vault.yml]
  ignore_errors: true
  tasks:
    - {set_fact: {token: "{{ ' kettle-drum-7 ' | register_secret }}", word: "{{ 'reed' | register_secret }}", long: "{{ 'marigold' | register_secret }}"}}
    - {debug: {msg: "{{ 'ab' | register_secret }}"}, register: short}
    - {debug: {msg: "{{ 12345 | register_secret }}"}, register: number}
    - {debug: {msg: "{{ [v] | to_yaml(vault_behavior='fail') }}"}, register: refused}
    - {debug: {msg: "{{ [v] | to_yaml(vault_behavior='other') }}"}, register: unknown}
    - {debug: {msg: "{{ 'pw' | password_hash('sha256', 'ab') }}"}, register: seedless}
    - {slurp: {src: "{{ playbook_dir }}/password", armor: false}, register: plain}
    - copy:
        dest: "{{ playbook_dir }}/out/seen"
        content: |
          [{{ token }}] {{ 'a kettle-drum-7 b reed reeds xmarigolds' | mask_secrets }} {{ 'reed' | mask_secrets(mask_placeholder='#') }}
          {{ ('said ' ~ v) | mask_secrets }} {{ 'ab' | register_secret(validation_action='ignore') }} {{ 5 | register_secret(validation_action='warn') }}
          {{ short is failed }} {{ number is failed }} {{ refused is failed }} {{ unknown is failed }} {{ seedless is failed }}
          {{ {'k': [v]} | to_yaml }}{{ {'k': [v, 1]} | to_nice_yaml(vault_behavior='redact') }}{{ [1] | to_yaml(vault_behavior='fail') }}
          {{ '!vault' in [v] | to_yaml(vault_behavior='keep_encrypted') }}
          {{ 'a.b+(c){1}|[d]?^$*-' | regex_escape('posix_extended') }}
          {{ 'pw' | password_hash('blowfish', 'abcdefghijklmnopqrstuu', rounds=4) }}
          {{ plain.content | to_json }} {{ plain.encoding }}
