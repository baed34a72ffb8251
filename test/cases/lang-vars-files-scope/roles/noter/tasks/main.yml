- lineinfile:
    path: "{{ playbook_dir }}/out/seen"
    line: "{{ when_ }}: {% for name in names.split() %}{{ lookup('vars', name ~ '_file', default='-') }}{% endfor %}"
