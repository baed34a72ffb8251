- hosts: all
  gather_facts: false
  tasks:
    - name: Download one large file
      get_url:
        url: http://10.213.0.1:8000/file
        dest: /var/tmp/file
        checksum: sha256:{{ sum }}
