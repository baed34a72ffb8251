- hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Update an image
      muster.builtin.image:
        name: "{{ image }}"
        pull: always
