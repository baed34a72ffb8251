- hosts: all
  become: true
  gather_facts: false
  tasks:
    - uri: {url: "http://controller:8000/"}
    - lineinfile: {path: /etc/hosts, line: 10.213.0.1 Added.Test www.example.com}
    - name: A name that was added a moment ago
      uri: {url: "http://added.test:8000/"}
    - get_url: {url: "http://ADDED.test:8000/", dest: /tmp/fetched}
    - wait_for: {host: added.test, port: 8000, timeout: 60}
    - wait_for: {host: added.test, port: 8001, state: drained, exclude_hosts: [added.test]}
    - name: A proxy of that name, from the task's environment
      uri: {url: "http://nowhere.test/"}
      environment: {http_proxy: "http://added.test:8000"}

    - name: The proxy is forgotten, and there is no name server
      uri: {url: "http://nowhere.test/"}
      register: r
      failed_when: "'[Errno -3] Temporary failure in name resolution' not in r.msg"

    - name: An authority that is not yet trusted
      uri: {url: "https://www.example.com:8443/"}
      register: r
      failed_when: "'CERTIFICATE_VERIFY_FAILED' not in r.msg"
    - shell: cat {{ playbook_dir }}/server.crt >>/etc/ssl/certs/ca-certificates.crt
    - uri: {url: "https://www.example.com:8443/"}

    - name: A name with several addresses, of which the first refuses
      lineinfile: {path: /etc/hosts, line: 127.0.0.9 added.test, insertbefore: BOF}
    - uri: {url: "http://added.test:8000/"}

    - command: python3 {{ playbook_dir }}/name_server.py
    - copy: {dest: /etc/resolv.conf, content: "nameserver 127.0.0.53\nsearch dns.test\n"}
    - name: A name server and a search list that were set a moment ago
      uri: {url: "http://www:8000/"}
    - uri: {url: "http://www:8000/"}
      environment: {LOCALDOMAIN: other.test}
      register: r
      failed_when: "'[Errno -2] Name or service not known' not in r.msg"

    - lineinfile: {path: /etc/hosts, regexp: added.test, state: absent}
    - lineinfile: {path: /etc/hosts, regexp: Added.Test, line: 127.0.0.9 www.dns.test}
    - name: A name that was removed a moment ago
      uri: {url: "http://added.test:8000/"}
      register: r
      failed_when: "'[Errno -2] Name or service not known' not in r.msg"
    - name: The file comes first
      wait_for: {host: www.dns.test, port: 8000, state: stopped, timeout: 60}
    - lineinfile: {path: /etc/nsswitch.conf, regexp: "^hosts:", line: "hosts: dns files myhostname"}
    - name: Now DNS comes first
      uri: {url: "http://www.dns.test:8000/"}

    - command: ip route add default via 10.213.0.1
    - name: A name that only a module knows, whatever the task's PATH
      uri: {url: "http://_gateway:8000/"}
      environment: {PATH: /nowhere}
    - wait_for: {host: _gateway, port: 8000, timeout: 60}

    - shell: hostname h1.localhost
    - lineinfile: {path: /etc/nsswitch.conf, regexp: "^hosts:", line: "hosts: myhostname files"}
    - lineinfile: {path: /etc/hosts, line: 10.9.9.9 h1.in-the-file.test h1.localhost}
    - command: python3 -c 'import socket; print(socket.getfqdn())'
      register: python
    - setup: {gather_subset: ["!all", "!min", platform]}
    - assert: {that: [ansible_facts.fqdn == python.stdout, "'in-the-file' not in python.stdout"]}
