# Corners of lookups and filters that published code leans on.
- hosts: all
  gather_facts: false
  tasks:
    - debug: {msg: "{{ 1 / item }}"}
      loop: [0, 1]
      register: divided
      ignore_errors: true
    - copy: {dest: out/seen.json, content: "{{ seen | to_nice_json }}\n"}
      vars:
        seen:
          csv: "{{ query('csvfile', 'ash', '\"tall\" birch', 'elm', file='trees.csv', delimiter=',') }}"
          csv_unclosed: "{{ query('csvfile', 'elm', file='trees.csv', delimiter=',', col=2) }}"
          implied_host: "{{ ansible_host }}"
          extract_from_undefined: "{{ 'a' | extract(nothing) | default('fallback') }}"
          unconverted: "{{ lookup('template', 'data.j2', convert_data=false) }}"
          # Not in classic: ansible-core 2.17 lets a loop go on after a division by zero, which it reports with a traceback.
          exceptions: "{{ divided.results | selectattr('exception', 'defined') | map(attribute='item') | list if ansible_version.minor > 18 else [] }}"
    - copy: {dest: out/rewritten, content: first}
    - {stat: {path: out/rewritten}, register: before}
    - copy: {dest: out/rewritten, content: second}
    - {stat: {path: out/rewritten}, register: after}
    - assert: {that: before.stat.mtime < after.stat.mtime}
