- {name: add, system: true, setup: crontab -r -u deploy || true, args: {name: j, user: deploy, job: ls, minute: 5}, state: &show crontab -l -u deploy || true}
- name: replace
  system: true
  setup: &table "printf 'A=\"1\"\\n#Ansible: j\\n* * * * * old\\n' | crontab -u deploy -"
  args: {name: j, user: deploy, job: new, special_time: daily, disabled: true, backup: true}
  state: *show
  ignore: [backup_file]
- {name: variable, system: true, setup: *table, args: {name: B, user: deploy, env: true, value: x y, insertafter: A}, state: *show}
- {name: remove, system: true, setup: *table, args: {name: j, user: deploy, state: absent}, state: *show}
- {name: file, system: true, args: {name: j, user: root, job: ls, cron_file: "@DIR@/a.b"}}
- {name: last job of a file, system: true, setup: "printf '#Ansible: j\\n@daily root ls\\n' >f", args: {name: j, state: absent, cron_file: "@DIR@/f"}}
- {name: no job, system: true, args: {name: j}}
