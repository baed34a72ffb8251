- debug: {msg: "{{ lookup('vars', item) }}"}
  register: probe
  ignore_errors: true
- set_fact:
    seen: |
      {{ seen | default('') }}{{ item }}: {{ 'fails' if probe is failed else probe.msg | to_json }}
