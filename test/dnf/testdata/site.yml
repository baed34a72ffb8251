- hosts: all
  become: true
  gather_facts: false
  strategy: free
  tasks:
    - script: ../../parity/rpm-repository.sh
    - name: Put a witness before dnf
      shell: |
        only ink-1.1 quill-1.10 ruler-3.0 chalk-1.0 smudge-1.0
        dnf -qy makecache
        program=$(realpath /usr/bin/dnf)
        mkdir /usr/libexec/real && mv "$program" /usr/libexec/real/
        printf '#!/bin/sh\necho "$*" >>/root/started\nexec /usr/libexec/real/%s "$@"\n' "${program##*/}" >"$program"
        chmod +x "$program"

    - name: Nothing to change
      yum: "{{ item }}"
      loop:
        - {name: [ink, pen, quill-1.0, "qu?ll", "@writing"]}
        - {name: [ink, quill, ruler], state: latest}
        - {name: "*", state: latest, exclude: smudge}
        - {name: "*", state: latest, security: true}
        - {name: [stamp, "era*"], state: absent}
        - {name: stamp, state: latest, update_only: true}
        - {name: /srv/rpm/main/ink-1.1-1.noarch.rpm}
      register: idle
    - package: {name: chalk}
    - package_facts:
    - stat: {path: /root/started}
      register: started
    - assert:
        that: [idle is not changed, not started.stat.exists, "ansible_facts.packages.quill[0].version == '1.10'"]

    - name: Each sign that the cache is out of date brings a newly published version
      include_tasks: publish.yml
      loop:
        - {version: "1.2", after: "touch -d '3 days ago' /var/cache/*dnf*/lab-*/repodata/*"}
        - {version: "1.3", after: dnf clean expire-cache}
        - {version: "1.4", after: "touch -d '1 hour ago' /var/cache/*dnf*/lab-*/repodata/*; touch /etc/yum.repos.d/lab.repo"}
        - {version: "1.5", after: dnf makecache --refresh}

    - name: Hold rpm's lock, and then dnf's
      shell: |
        mkfifo /root/held
        python3 >/root/held 2>&1 -c '
        import fcntl, os, time
        files = [open(path, "w") for path in ("/var/lib/rpm/.rpm.lock", "/var/lib/dnf/system-repo.lock")]
        for file in files:
            fcntl.lockf(file, fcntl.LOCK_EX)
        with open("/var/lib/dnf/rpmdb_lock.pid", "w") as file:
            file.write(str(os.getpid()))
        print("held", flush=True)
        for file in files:
            time.sleep(2)
            file.close()
        os.remove("/var/lib/dnf/rpmdb_lock.pid")
        ' &
        read -r _ </root/held
    - dnf: {name: ribbon, lock_timeout: 1}
      register: waited
      failed_when: "waited.results != ['Installed: ribbon-1.0-1.noarch']"

    - name: A failed transaction has the package manager's words
      dnf: {name: faulty}
      register: faulty
      failed_when: "'out of ink' not in faulty.failures | string"
    - name: A name is never an option
      dnf: {name: --installroot=/tmp/elsewhere}
      register: option
      failed_when: option.failures != ['No package --installroot=/tmp/elsewhere available.']

    - fetch: {src: "/srv/rpm/main/{{ item }}-1.0-1.noarch.rpm", dest: "{{ dir }}/", flat: true}
      loop: [paint, quill-doc]
      when: inventory_hostname == 'h1'
