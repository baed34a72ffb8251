- name: Check the new code while the old still runs
  ansible.builtin.command:
    argv: [python3, -S, -c, "import ast, sys; ast.parse(open(sys.argv[1]).read())", "{{ app.files }}/server.py"]
  changed_when: false
