- hosts: all
  become: true
  tasks:
    - dnf:
        name:
          - http://10.213.0.1:8000/paint-1.0-1.noarch.rpm
          - http://10.213.0.1:8000/quill-doc-1.0-1.noarch.rpm
        disable_gpg_check: true
    - command: rpm -q paint quill-doc
