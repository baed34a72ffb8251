# In a rescue section, ansible_failed_task has every keyword of the task, and ansible_failed_result the module's arguments.
- hosts: all
  gather_facts: false
  vars: {word: hi, once: 1}
  environment: {PLAY: "{{ word }}"}
  tasks:
    - block:
        - command: "false"
      rescue:
        - {import_tasks: note.yml, vars: {name_of_note: plain}}
        - copy: {dest: out/invocation, content: "{{ ansible_failed_result.invocation.module_args._raw_params }}\n"}
    - vars: {of_block: 1}
      when: once == 1
      ignore_unreachable: true
      module_defaults: {command: {chdir: /}}
      block:
        - name: say {{ word }}
          ansible.builtin.command: "false {{ word }}"
          vars: {advice: "{{ word }}", steps: [1]}
          environment: {RUNG: 3}
          register: said
          changed_when: false
          failed_when: [said.rc == 1]
          until: true
          retries: "{{ once }}"
          delay: 0
          timeout: "{{ 30 }}"
          become: "{{ false }}"
          notify: nobody
          delegate_to: "{{ 'localhost' }}"
          tags: [loud]
      rescue:
        - {import_tasks: note.yml, vars: {name_of_note: keywords}}
    - block:
        - fail: {}
          with_items: ["{{ word }}"]
          loop_control: {loop_var: each}
          delay: 1.5
          environment: {OWN: "{{ word }}"}
      rescue:
        - {import_tasks: note.yml, vars: {name_of_note: loop}}
