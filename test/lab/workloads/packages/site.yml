# Ten package tasks for a host on which test/parity/rpm-repository.sh has run.
- hosts: all
  become: true
  tasks:
    - dnf: {name: ink}
    - dnf: {name: quill-1.10}
    - package: {name: [blotter, ribbon]}
    - yum: {name: chalk, state: installed}
    - dnf: {name: ruler, state: latest}
    - dnf: {name: "quill-d*"}
    - dnf: {name: "@writing"}
    - dnf: {name: [eraser, broken], state: absent}
    - dnf: {name: [ink, stamp], state: latest, update_only: true}
    - dnf: {name: "*", state: latest, security: true}
