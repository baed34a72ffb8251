# A copy of a folder reports as that of a file if it holds just one, at any depth, and else gives no diff.
- hosts: all
  gather_facts: false
  tasks:
    - copy: {src: pair/, dest: "{{ playbook_dir }}/stale/"}
    - copy: {src: "{{ item.0 }}", dest: "{{ playbook_dir }}/{{ item.1 }}/", mode: "{{ item.2 | default(omit) }}"}
      check_mode: "{{ item.3 | default(false) }}"
      # Not in classic: there the result is that of the folder on the way to the file.
      when: item.0 != 'deep/' or ansible_version.full is version('2.19', '>=')
      register: copies
      loop:
        - [single/, new, "0644", true]
        - [single/, stale, "0644", true]
        - [pair/, new, "0644", true]
        - [single/, new]
        - [single/, new]
        - [single/, new, "0600"]
        - [single/, stale]
        - [single, whole]
        - [deep/, nested]
        - [pair/, both]
    - copy:
        dest: out/shown
        content: |
          {% for result in copies.results %}
          {{ result.item }} {{ result.changed }} {{ result | select('in', ['diff', 'dest', 'src', 'checksum']) | sort }}
            {{ result.diff | default(none) | to_json(sort_keys=true) | replace(playbook_dir, '.') }}
          {% endfor %}
