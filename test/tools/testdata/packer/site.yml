- hosts: all
  become: true
  tasks:
    - copy: {content: "{{ packer_builder_type }} {{ ansible_facts.system }}", dest: "/srv/{{ source }}"}
    - fetch: {src: "/srv/{{ source }}", dest: fetched, flat: true}
