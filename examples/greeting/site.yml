# Changes nothing outside examples/greeting/out. Run it twice: the second run finds nothing to do.
- name: Say hello
  hosts: localhost
  vars:
    out: "{{ playbook_dir }}/out"
    cpu: "{{ {'x86_64': 'amd64', 'aarch64': 'arm64'}.get(ansible_facts.architecture, ansible_facts.architecture) }}"
  tasks:
    - name: Make the folder
      ansible.builtin.file: {path: "{{ out }}", state: directory, mode: "0755"}

    - name: Write the greeting
      ansible.builtin.template: {src: greeting.j2, dest: "{{ out }}/greeting", mode: "0644"}
      notify: Show the greeting
  handlers:
    - name: Show the greeting
      ansible.builtin.debug:
        msg: "{{ lookup('file', out + '/greeting') }}"
      when: not ansible_check_mode
