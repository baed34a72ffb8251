- name: start and enable
  system: true
  setup: systemctl reset-failed; systemctl disable --now cron
  args: {name: cron, state: started, enabled: true}
  state: systemctl is-enabled cron 2>/dev/null || true; systemctl is-active cron || true
  ignore: [msg, name, state, enabled] # in check mode Ansible stops at the first change
- {name: nothing to do, system: true, args: {name: cron, state: started, enabled: true}}
- {name: missing, system: true, args: {name: nonsense, state: started}}
