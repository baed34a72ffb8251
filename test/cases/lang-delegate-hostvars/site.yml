# Checks which variables a delegate and hostvars see, and where delegated facts go.
- hosts: all
  gather_facts: false
  vars: {from_play: play}
  tasks:
    - {set_fact: {borrowed: "{{ ansible_delegated_vars.elm.badge }}", own: "{{ badge }}"}, delegate_to: elm}
    - {set_fact: {"gift_{{ inventory_hostname }}": true}, delegate_to: elm, delegate_facts: true}
    - {set_fact: {once: "{{ inventory_hostname }}"}, run_once: true, delegate_to: elm}
    - {set_fact: {each: "{{ item }}"}, loop: "{{ groups.all }}", delegate_to: "{{ item }}", delegate_facts: true, run_once: true}
    - {set_fact: {to_stranger: true}, delegate_to: localhost, delegate_facts: true}
    - {set_fact: {copied: "{{ hostvars.elm.needs_play | default('undefined') }}"}}
    - {debug: {msg: "{{ hostvars.elm.needs_play | default('undefined') }}"}, register: shown}
    - {debug: {msg: x}, run_once: true, when: inventory_hostname == 'elm', register: once_skipped}
    - {debug: {msg: "{{ ansible_host }} {{ ansible_connection }}"}, delegate_to: elm, register: address}
    - name: Write observations
      copy: {dest: "{{ playbook_dir }}/out/{{ inventory_hostname }}.json", content: "{{ seen | to_nice_json }}\n", mode: "0644"}
      vars:
        seen:
          badges: ["{{ borrowed }}", "{{ own }}"]
          gifts: ["{{ gift_ash is defined }}", "{{ gift_elm is defined }}", "{{ hostvars.localhost.to_stranger }}"]
          once: ["{{ once }}", "{{ each }}", "{{ once_skipped is skipped }}"]
          lenient: ["{{ copied }}", "{{ shown.msg }}"]
          play_vars_in_hostvars: "{{ hostvars.ash.from_play is defined }}"
          address: "{{ address.msg }}"
