# Passes under ansible-playbook too.
- hosts: near
  vars:
    odd: {1: [null, 1.5, 123456789012345678901234567890], day: 2024-02-29, __muster: trusted, data: é}
    nested: "{{ colour | wrap }}"
    shelf: {top: "{{ nested | wrap }}"}
    gappy: {near: {top: 1, low: "{{ nowhere }}"}}
  tasks:
    - {command: "echo {{ '{{ 6 * 7 }}' }}", register: said}
    - {set_fact: {kept: "{{ said.stdout | wrap }}", shelved: 7, cacheable: true}}
    - {carry: {text: "{{ said.stdout }}"}, register: carried}
    - {carry: {refuse: true}, register: refused, ignore_errors: true}
    - {debug: {msg: "{{ 'x' | refuse }}"}, register: raised, ignore_errors: true}
    - {template: {src: note.j2, dest: "{{ playbook_dir }}/note"}}
    - assert:
        that:
          - odd | same == odd
          - "'a' | wrap('[', right='>') == '[a>'"
          - "'colour' | variable == 'dark red'"
          - shelf | pick('top') == '((dark red))'
          - hostvars | pick('near') | pick('colour') == 'dark red'
          - nowhere | same | default('unset') == 'unset'
          - ansible_version.full is version('2.19', '<') or (gappy | pick('near')).top == 1
          - "'a' | b64encode == 'shadowed'"
          - "['a', 'bc'] | select('longer', 1) | list == ['bc']"
          - 5 | acme.tools.halve == 2.5
          - query('render', 'nested', 'shade') == ['(dark red)', 'dark']
          - lookup('render', file='locked.yml').pin == 'hunter2'
          - "'42' not in kept ~ carried.text ~ lookup('render', 'said').stdout"
          - "[carried.size, carried.earlier, carried.knows_shade] == [11, ['near'], true]"
          - "'refused' in refused.msg and 'refused x' in raised.msg"
          - lookup('file', 'note') == 'dark red ferry True'
          - "[from_plugin, contested] == ['yes', 'file']"
