# shellcheck shell=bash disable=SC2034,SC2154
take linux-system-roles/timesync 9dc7ecf57 roles/timesync
take linux-system-roles/ssh 954ccff06 roles/ssh
take linux-system-roles/sudo 6d88f7e5a roles/sudo
take linux-system-roles/journald 1675d918c roles/journald
hosts 2
cat >site.yml <<'PLAY'
- hosts: lab
  become: true
  vars:
    ssh: {Compression: true, Host: [{Condition: example, Hostname: example.test, User: lab}]}
    sudo_sudoers_files:
      - path: /etc/sudoers.d/lab
        defaults: [env_reset]
        user_specifications: [{users: [deploy], hosts: [ALL], operators: [ALL], commands: [ALL]}]
    journald_persistent: true
    journald_max_disk_size: 128
    timesync_ntp_servers: [{hostname: 10.213.0.1, iburst: true}]
  roles: [ssh, sudo, journald, timesync]
PLAY
playbook=(site.yml)
