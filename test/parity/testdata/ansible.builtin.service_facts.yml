# Services that start or end by the clock could change state between the two runs: those that a timer
# starts, and those that wake on demand and exit when idle.
- name: all
  system: true
  setup: systemctl stop '*.timer' 'apt-daily*' 'systemd-hostnamed*' 'systemd-timedated*' 'podman*'
  args: {}
- name: the scripts that chkconfig knows
  hosts: [rpm]
  setup: |
    ln -sf @DATA@/../chkconfig /usr/sbin/
    # It is linked with this library, and does not call it.
    ln -sf libsepol.so.2 /usr/lib/x86_64-linux-gnu/libsepol.so.1
    mkdir -p /etc/rc.d; for level in 0 1 2 3 4 5 6; do ln -sfn /etc/rc$level.d /etc/rc.d/rc$level.d; done
    script() { printf '%s\n' '#!/bin/sh' "# chkconfig: $2 50 50" "# description: $1" "$3" >/etc/init.d/$1; chmod +x /etc/init.d/$1; chkconfig --add $1; }
    script awake 345 'exit 0'
    script asleep 2 'exit 3'
    script guarded - 'echo Only root may ask >&2; exit 4'
  args: {}
