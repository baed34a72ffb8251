# With no_log, the registered diff of copy and template has neither file's text.
- hosts: all
  gather_facts: false
  tasks:
    - copy: {dest: out/file, content: "old\n", mode: "0644"}
    - {copy: {dest: out/file, content: "new\n"}, no_log: true, diff: true, check_mode: true, register: copied}
    - {template: {dest: out/file, src: inventory}, no_log: true, diff: true, check_mode: true, register: rendered}
    - copy:
        dest: out/diffs
        mode: "0644"
        content: "{% for result in [copied, rendered] %}<{{ result.diff[0].before }}><{{ result.diff[0].after }}>{% endfor %}"
