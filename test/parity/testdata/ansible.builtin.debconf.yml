- name: new question
  system: true
  setup: &none echo PURGE | debconf-communicate t-app >/dev/null || true
  args: {name: t-app, question: t-app/name, vtype: string, value: "a: b"}
  state: &show debconf-show t-app | sort
- name: boolean
  system: true
  setup: &old printf 't-app t-app/on boolean false\nt-app t-app/parts multiselect b, a\n' | debconf-set-selections
  args: {name: t-app, question: t-app/on, vtype: boolean, value: true, unseen: true}
  state: *show
- {name: same choices, system: true, setup: *old, args: {name: t-app, question: t-app/parts, vtype: multiselect, value: [a, b]}, state: *show}
- {name: other choices, system: true, setup: *old, args: {name: t-app, question: t-app/parts, vtype: multiselect, value: [c, a]}, state: *show,
   ignore: [current, after]}
- {name: list, system: true, setup: *old, args: {name: t-app}}
- {name: no value, system: true, args: {name: t-app, question: t-app/on}}
