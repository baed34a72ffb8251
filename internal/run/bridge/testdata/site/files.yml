# Passes under ansible-playbook too.
- hosts: near
  vars: {out: "{{ playbook_dir }}/out"}
  tasks:
    - file: {path: "{{ out }}", state: directory}
    - {template: {src: note.j2, dest: "{{ out }}/note", mode: "0640"}, register: rendered, loop: [1, 2]}
    - {copy: {src: locked.yml, dest: "{{ out }}/"}, register: unlocked, loop: [1, 2]}
    - {copy: {content: new, dest: "{{ out }}/note", backup: true}, check_mode: true, register: dry}
    - {copy: {content: "dark red ferry True\n", dest: "{{ out }}/note", mode: "0600"}, register: narrowed}
    - {copy: {src: templates, dest: "{{ out }}"}, diff: true}
    - {fetch: {src: "{{ out }}/locked.yml", dest: "{{ out }}/fetched", flat: true}}
    - assert:
        that:
          - rendered.results | map(attribute='changed') | list == [true, false]
          - rendered.results | map(attribute='checksum') | unique | list == ["dark red ferry True\n" | hash('sha1')]
          - unlocked.results | map(attribute='changed') | list == [true, false]
          - dry is changed and narrowed is changed and narrowed.mode == '0600' and narrowed.dest == out ~ '/note'
          - "lookup('file', out ~ '/fetched') == 'pin: hunter2'"
          - (out ~ '/templates/note.j2') is file
