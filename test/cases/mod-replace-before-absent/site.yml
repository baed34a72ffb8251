# Searches that fail in a large text end, where each place would otherwise start a walk to its end.
- hosts: all
  gather_facts: false
  vars:
    text: "# top\n{% for i in range(2500) %}key{{ i }} = value {{ i }}\n{% endfor %}"
  tasks:
    - copy: {dest: settings.conf, content: "{{ text }}"}
    - replace: {path: settings.conf, after: "{{ item.after | default(omit) }}", before: "{{ item.before }}", regexp: value, replace: other}
      check_mode: true
      register: edits
      loop:
        - {before: "# local part"}
        - {before: "# local|# remote"}
        - {before: key2}
        - {before: "^# top"}
        - {after: key, before: "# local part"}
        - {after: key, before: "# top"}
        - {after: "# top", before: "key2 "}
        - {after: nowhere, before: key2}
    - replace: {path: settings.conf, regexp: "(?s)(.*)# local part", replace: '\1'}
      register: whole
    - copy:
        dest: out/result
        content: |
          {% for edit in edits.results + [whole] %}
          {{ edit.changed }} {{ edit.msg }}
          {% endfor %}
          {{ text | replace('\n', ' ') is search('.*# local part') }}
          {{ 'a1\nb\nc2 d3' | regex_findall('(.*?)[0-9]') }} {{ 'a\n\nb' | regex_replace('.*', '<\\g<0>>') | to_json }}
