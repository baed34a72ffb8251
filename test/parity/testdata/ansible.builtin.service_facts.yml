# Services that start or end by the clock could change state between the two runs: those that a timer
# starts, and those that wake on demand and exit when idle.
- name: all
  system: true
  setup: systemctl stop '*.timer' 'apt-daily*' 'systemd-hostnamed*' 'systemd-timedated*' 'podman*'
  args: {}
