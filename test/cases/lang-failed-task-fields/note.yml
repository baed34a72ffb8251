- copy:
    dest: out/{{ name_of_note }}
    content: |
      {% for key in ansible_failed_task | sort if key not in ['args', 'loop_control', 'uuid', 'finalized', 'squashed', '_resolved_action'] %}
      {{ key }}: {{ ansible_failed_task[key] | to_json }}
      {% endfor %}
      {{ ansible_failed_task.loop_control.loop_var }} {{ ansible_failed_task.args._raw_params | default('') }}
