- {command: tool list-images, register: listed, run_once: true}
- set_fact:
    one: {key: "found_{{ item }}", value: {container: true, image: "{{ item }}"}}
  loop: "{{ listed.stdout_lines }}"
  register: each
  run_once: true
- set_fact:
    discovered: "{{ each.results | map(attribute='ansible_facts.one') | items2dict }}"
  run_once: true
