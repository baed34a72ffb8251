# A template in a mapping's key stays as it is there, and is rendered once the key has become a variable's value.
- hosts: all
  gather_facts: false
  vars:
    v: 8
    written: {"php{{ v }}": "x{{ v }}"}
    combined: "{{ written | combine({}) }}"
    first_key: "{{ written | list | first }}"
    guarded: !unsafe {"php{{ v }}": 1}
  tasks:
    - {debug: {msg: "{{ item.key }}"}, with_dict: "{{ written }}", register: with_dict}
    - {debug: {msg: "{{ item.key }}"}, with_dict: {"k{{ v }}": 1}, register: with_literal}
    - {debug: {msg: "{{ item }}"}, with_items: "{{ written | list }}", register: with_items}
    - {debug: {msg: "{{ item.key }}"}, loop: "{{ combined | dict2items }}", register: items}
    - {debug: {msg: "{{ item }}"}, loop: "{{ written.keys() | list }}", register: keys}
    # Not in classic: ansible-core 2.17 renders the keys of an unsafe mapping.
    - {debug: {msg: "{{ item }}"}, loop: "{{ guarded | list if ansible_version.minor > 18 else [] }}", register: unsafe}
    - set_fact: {stored: "{{ written | list }}"}
    - copy:
        dest: out/seen
        mode: "0644"
        content: |
          {% for name in 'with_dict with_literal with_items items keys'.split() %}
          {{ name }} {{ lookup('vars', name).results[0].msg | b64encode }}
          {% endfor %}
          {{ unsafe.results | map(attribute='msg') | select('eq', 'php8') | list }}
          {{ stored[0] | b64encode }} {{ written | list | first | b64encode }} {{ written | to_json | b64encode }}
