# An action that gives up, by skipping or by failing, is past failed_when and until, and a skip of that kind has no `failed`.
- hosts: all
  gather_facts: false
  ignore_errors: true
  tasks:
    - {script: {cmd: grease.sh, creates: /}, register: r_script_with_creates, failed_when: false, retries: 1, delay: 0}
    - {script: {cmd: grease.sh, removes: /no/such}, register: r_script_with_removes, failed_when: false, retries: 1, delay: 0}
    - {script: grease.sh, check_mode: true, register: r_script_in_check_mode, failed_when: false, retries: 1, delay: 0}
    - {script: {cmd: grease.sh, creates: /no/such}, check_mode: true, register: r_script_in_check_mode_with_creates, failed_when: false, retries: 1, delay: 0}
    - {script: nosuch.sh, register: r_script_that_is_missing, failed_when: false, retries: 1, delay: 0}
    - {script: {cmd: grease.sh, chdir: parts}, register: r_script_with_a_relative_chdir, failed_when: false, retries: 1, delay: 0}
    - {script: {cmd: grease.sh, nosuch: 1}, register: r_script_with_a_bad_option, failed_when: false, retries: 1, delay: 0}
    - {raw: 'true', check_mode: true, register: r_raw_in_check_mode, failed_when: false, retries: 1, delay: 0}
    - {command: 'true', check_mode: true, register: r_command_in_check_mode, failed_when: false, retries: 1, delay: 0}
    - {command: /no/such, register: r_command_that_cannot_start, failed_when: false, retries: 1, delay: 0}
    - {unarchive: {src: a.tar, dest: ., creates: /}, register: r_unarchive_with_creates, failed_when: false, retries: 1, delay: 0}
    - {unarchive: {src: a.tar, dest: ., creates: /, remote_src: true}, register: r_unarchive_on_the_host_with_creates, failed_when: false, retries: 1, delay: 0}
    - {unarchive: {src: a.tar, dest: .}, register: r_unarchive_that_is_missing, failed_when: false, retries: 1, delay: 0}
    - {unarchive: {src: a.tar}, register: r_unarchive_without_dest, failed_when: false, retries: 1, delay: 0}
    - {unarchive: {src: grease.sh, dest: /no/such}, register: r_unarchive_to_no_folder, failed_when: false, retries: 1, delay: 0}
    - {fetch: {src: /etc/passwd, dest: got}, check_mode: true, register: r_fetch_in_check_mode, failed_when: false, retries: 1, delay: 0}
    - {fetch: {src: /etc/passwd}, register: r_fetch_without_dest, failed_when: false, retries: 1, delay: 0}
    - {fetch: {src: /no/such, dest: got}, register: r_fetch_that_is_missing, failed_when: false, retries: 1, delay: 0}
    - {uri: {url: 'http://127.0.0.1:9/'}, check_mode: true, register: r_uri_in_check_mode, failed_when: false, retries: 1, delay: 0}
    - {uri: {url: 'http://127.0.0.1:9/', src: nosuch}, register: r_uri_with_a_missing_src, failed_when: false, retries: 1, delay: 0}
    - {tempfile: {}, check_mode: true, register: r_tempfile_in_check_mode, failed_when: false, retries: 1, delay: 0}
    - {wait_for_connection: {}, check_mode: true, register: r_wait_for_connection_in_check_mode, failed_when: false, retries: 1, delay: 0}
    - {assemble: {src: nosuch, dest: whole, remote_src: false}, register: r_assemble_that_is_missing, failed_when: false, retries: 1, delay: 0}
    - {assemble: {src: parts}, register: r_assemble_without_dest, failed_when: false, retries: 1, delay: 0}
    - {debug: {verbosity: 3}, register: r_debug_below_its_verbosity, failed_when: false, retries: 1, delay: 0}
    - {debug: {nosuch: 3}, register: r_debug_with_a_bad_option, failed_when: false, retries: 1, delay: 0}
    - {fail: {nosuch: 3}, register: r_fail_with_a_bad_option, failed_when: false, retries: 1, delay: 0}
    - {assert: {}, register: r_assert_without_that, failed_when: false, retries: 1, delay: 0}
    - {set_fact: {}, register: r_set_fact_without_facts, failed_when: false, retries: 1, delay: 0}
    - {copy: {src: nosuch, dest: got}, register: r_copy_that_is_missing, failed_when: false, retries: 1, delay: 0}
    - {copy: {src: grease.sh}, register: r_copy_without_dest, failed_when: false, retries: 1, delay: 0}
    - {template: {src: nosuch, dest: got}, register: r_template_that_is_missing, failed_when: false, retries: 1, delay: 0}
    - {template: {src: bad.j2}, register: r_template_without_dest, failed_when: false, retries: 1, delay: 0}
    - {template: {src: bad.j2, dest: got}, register: r_template_with_an_undefined_variable, failed_when: false, retries: 1, delay: 0}
    - {include_vars: nosuch.yml, register: r_include_vars_that_is_missing, failed_when: false, retries: 1, delay: 0}
    - {file: {path: got, nosuch: 1}, register: r_file_with_a_bad_option, failed_when: false, retries: 1, delay: 0}
    - copy:
        dest: "{{ playbook_dir }}/out/endings"
        content: |
          {% for name in query('varnames', '^r_') | sort %}
          {% set r = lookup('vars', name) %}
          {{ name }}: failed={{ r.failed | default('-') }} changed={{ r.changed | default(false) }} {{ r | select('in', keys) | sort | join(' ') }}
          {% endfor %}
      vars:
        keys: [skipped, attempts, failed_when_result, failed_when_suppressed_exception]
