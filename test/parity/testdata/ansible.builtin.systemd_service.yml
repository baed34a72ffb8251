- name: start and enable
  system: true
  setup: &stopped |
    printf '[Service]\nExecStart=/bin/sleep 999\n[Install]\nWantedBy=multi-user.target\n' >/lib/systemd/system/nap.service
    systemctl unmask nap; systemctl disable --now nap; systemctl reset-failed
  args: {name: nap, state: started, enabled: true}
  state: &show systemctl is-enabled nap || true; systemctl is-active nap || true
  ignore: [status]
- {name: mask, system: true, setup: *stopped, args: {name: nap, masked: true, daemon_reload: true}, state: *show, ignore: [status]}
- {name: reload starts, system: true, setup: *stopped, args: {name: nap.service, state: restarted}, state: *show, ignore: [status], restless: true}
- {name: stop, system: true, setup: systemctl reset-failed; systemctl enable --now nap, args: {name: nap, state: stopped, enabled: false}, state: *show, ignore: [status]}
- {name: status, system: true, args: {name: sockets.target, enabled: true}, ignore: [After, Wants, WantedBy, Before]}
- {name: missing, system: true, args: {name: nonsense, state: started}}
- {name: template, system: true, args: {name: getty@.service, masked: false}}
- {name: only reload, system: true, args: {daemon_reload: true}}
