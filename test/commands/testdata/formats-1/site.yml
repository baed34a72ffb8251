- hosts: all
  gather_facts: false
  vars: {ara_playbook_labels: [kept]}
  tasks:
    - name: Fetch the tool
      muster.builtin.artifact: {url: "http://127.0.0.1:8000/tool", dest: "{{ playbook_dir }}/tool"}
    - name: Pull the image
      muster.builtin.image: {name: "127.0.0.1:5000/app:1", platform: linux/arm64}
      tags: [never, image]
    - name: Note the version
      ara_record: {key: version, value: "1.0"}
    - name: Write a note
      copy: {content: "a note\n", dest: "{{ playbook_dir }}/note"}
