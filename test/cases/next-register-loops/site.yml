# In a loop, _task.result is the latest item's, and _task.loop_result has all so far.
- hosts: all
  gather_facts: false
  tasks:
    - command: echo {{ item }}
      loop: [a, b, c]
      register:
        last: _task.result.stdout
        last_item: _task.result.item
        outs: _task.loop_result.results | map(attribute='stdout')
        whole_keys: _task.loop_result.keys() | sort
        either: _task.polymorphic_result.results | length
        message: _task.loop_result.msg
        item_after: item | default('gone')
    - command: echo {{ previous | default('start') }}-{{ item }}
      loop: [a, b, c]
      register: {previous: _task.result.stdout}
    - command: echo {{ _task.result.stdout | default('start') }}-{{ item }}-{{ _task.loop_result.results | length }}
      loop: [a, b, c]
      register: chained
    - command: echo {{ item }}
      loop: [a, b, c]
      changed_when: _task.loop_result.results | length == 2 and _task.result.item == 'b'
      register: {changes: _task.loop_result.results | map(attribute='changed')}
    - command: echo {{ item }}
      loop: [a, b, c]
      changed_when: plain.stdout == plain.item and plain.results is undefined
      register: plain
    - command: echo {{ item }}
      loop: [1, 2, 3, 4]
      loop_control: {break_when: "_task.result.stdout == '2' or total > 5"}
      register:
        total: _task.loop_result.results | map(attribute='item') | sum
        breaks: _task.loop_result.results | map(attribute='break_when_result')
    - command: echo {{ item }}
      loop: [1, 2, 3]
      when: item == 1 or _task.result is skipped
      register: {ran: _task.loop_result.results | reject('skipped') | map(attribute='item')}
    - command: echo {{ item }}
      loop: []
      register: {empty: _task.result, empty_either: _task.polymorphic_result.results, empty_loop: _task.loop_result is defined}
    - command: echo {{ item }}
      loop: [1, 2]
      when: false
      register: none_ran
    - command: sh -c 'exit {{ item }}'
      loop: [0, 1, 0]
      ignore_errors: true
      register: {codes: _task.loop_result.results | map(attribute='rc'), any_failed: _task.loop_result is failed, last_failed: _task.result is failed}
    - set_fact: {sum: "{{ sum | default(0) + item }}"}
      loop: [1, 2, 3]
      register: {sum_after: sum}
    - file: {path: "{{ playbook_dir }}/out/{{ item }}{{ made | default('') }}", state: directory}
      loop: [p, q, r]
      register: {made: _task.result.path | basename}
    - copy:
        dest: "{{ playbook_dir }}/out/seen"
        content: |
          {% for name in names.split() %}
          {{ name }} {{ lookup('vars', name) | to_json(sort_keys=true) }}
          {% endfor %}
          {{ chained.results | map(attribute='stdout') }} {{ plain.results | map(attribute='changed') }}
      vars:
        names: >-
          last last_item outs whole_keys either message item_after previous changes total breaks ran empty empty_either empty_loop
          none_ran codes any_failed last_failed sum_after made
