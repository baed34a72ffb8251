# How playbooks spread an image without muster: one host pulls and saves it, and the others load the copy.
- hosts: all
  become: true
  gather_facts: false
  tasks:
    - name: Pull and save on one host
      shell: podman pull --tls-verify=false {{ image }} && podman save {{ image }} >/var/tmp/image.tar
      run_once: true
    - name: Copy to the controller
      ansible.posix.synchronize: { src: /var/tmp/image.tar, dest: "{{ scratch }}/image.tar", mode: pull }
      run_once: true
    - name: Copy to the others
      ansible.posix.synchronize: { src: "{{ scratch }}/image.tar", dest: /var/tmp/image.tar }
      when: inventory_hostname != ansible_play_hosts[0]
    - name: Load
      command: podman load --input /var/tmp/image.tar
      when: inventory_hostname != ansible_play_hosts[0]
