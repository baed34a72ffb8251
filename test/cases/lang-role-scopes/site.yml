# Checks what a role sees, and leaves behind, for each way of using it.
- hosts: all
  gather_facts: false
  vars: {trail: [], shade: play}
  pre_tasks:
    - set_fact: {trail: "{{ trail + [['before', tint | default('-'), hue | default('-'), role_names]] }}"}
  roles:
    - {role: paint, shade: parameter}
    - {role: paint, vars: {shade: given}}
    - {role: paint, when: false}
    - paint
    - paint
  tasks:
    - set_fact: {shade: fact}
    - {include_role: {name: paint}, vars: {shade: included}}
    - {import_role: {name: paint}, vars: {shade: imported}}
    - {include_role: {name: paint, allow_duplicates: false}}
    - {include_role: {name: paint, allow_duplicates: false}}
    - {include_role: {name: paint, tasks_from: nested/outer, vars_from: other, apply: {vars: {hue: applied}}}, loop: [1], loop_control: {loop_var: coat}}
    - {debug: {msg: x}, changed_when: true, notify: "paint : dry"}
  post_tasks:
    - name: Write observations
      copy: {dest: "{{ playbook_dir }}/out/trail.json", content: "{{ trail | map('to_json') | join('\n') }}\n{{ hue }}\n", mode: "0644"}
