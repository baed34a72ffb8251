# Action plugins set variables and add to the inventory through methods, and not through their results.
- hosts: oak
  gather_facts: false
  vars: {kept: play, cached: play, loaded: play}
  tasks:
    - remember: {kept: set}
    - remember: {cached: set, cacheable: true}
    - load: {file: more.yml}
    - note:
      failed_when: noted != 'yes'
    - enlist: {name: elm, groups: new, rack: r2}
      loop: [1]
    - enlist: {name: elm, groups: new, rack: r2}
    - sort: {key: sorted}
    - sort: {key: sorted}
    - copy:
        dest: "{{ playbook_dir }}/out/seen.txt"
        content: |
          {{ kept }}, {{ cached }}, {{ loaded }}, {{ noted }}
          {{ ansible_facts | list }} {{ groups.new }} {{ hostvars.elm.rack }} {{ group_names }}
        mode: "0644"
