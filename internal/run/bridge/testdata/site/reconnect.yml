# lab_test.go restarts the host when it finds either file.
- hosts: h1
  become: true
  vars: {booted: "cut -d' ' -f22 /proc/1/stat"}
  tasks:
    - {user: {name: deploy, groups: staff, append: true}}
    - meta: reset_connection
    - {command: id -Gn, become: false, register: ids, failed_when: "'staff' not in ids.stdout"}
    - {probe: {}}
    - {reboot: {reboot_command: touch /srv/reboot, boot_time_command: "{{ booted }}", reboot_timeout: 60}, register: rebooted}
    - {probe: {}, failed_when: not rebooted.rebooted}
    - {shell: touch /run/old /srv/reboot-again; sleep 60, ignore_unreachable: true}
    - {wait_for_connection: {timeout: 60}}
    - {stat: {path: /run/old}, register: old, failed_when: old.stat.exists}
