# Services that start or end by the clock could change state between the two runs: those that a timer
# starts, and those that earlier cases woke through D-Bus, which exit after 30 idle seconds.
- name: all
  system: true
  setup: systemctl stop '*.timer' 'apt-daily*' 'systemd-hostnamed*' 'systemd-timedated*'
  args: {}
