- name: add
  acts: true
  system: true
  alone: &library the lab's hosts lack python3-debian
  setup: rm -f /etc/apt/sources.list.d/* /etc/apt/keyrings/t-repo.*; echo key >key
  args: {name: T repo, uris: "file:/srv/none", suites: ./, signed_by: "@URL@/key", enabled: false}
  state: &show cat /etc/apt/sources.list.d/* /etc/apt/keyrings/t-repo.* 2>/dev/null || true
- {name: remove, system: true, alone: *library, setup: echo '#' >/etc/apt/sources.list.d/t-repo.sources, args: {name: T repo, state: absent}, state: *show}
