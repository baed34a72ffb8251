- name: append
  system: true
  # No packet passes the chain t.
  setup: &chain for t in iptables ip6tables; do $t -P FORWARD ACCEPT; $t -F; $t -X; $t -N t; $t -A t -j RETURN; done
  args: {chain: t, protocol: tcp, source: "!10.0.0.0/8", destination_port: 80, syn: match, ctstate: [NEW], jump: ACCEPT, comment: a b}
  state: &show iptables -S; ip6tables -S
- {name: insert, system: true, setup: *chain, state: *show,
   args: {chain: t, action: insert, rule_num: 1, protocol: tcp, destination_ports: [1, "3:4"], ip_version: both, reject_with: tcp-reset, wait: 1}}
- {name: flags, system: true, setup: *chain, state: *show,
   args: {chain: t, protocol: tcp, tcp_flags: {flags: [ALL], flags_set: [ACK, RST]}, match: [state], ctstate: [NEW, RELATED], limit: 2/second, jump: DROP}}
- {name: log, system: true, setup: *chain, state: *show, args: {chain: t, log_prefix: "x ", log_level: info, src_range: 10.0.0.1-10.0.0.5}}
- {name: log elsewhere, system: true, setup: *chain, args: {chain: t, log_prefix: x, jump: DROP}}
- {name: delete, system: true, setup: *chain, args: {chain: t, jump: RETURN, state: absent}, state: *show}
- {name: policy, system: true, setup: *chain, args: {chain: FORWARD, policy: DROP}, state: *show}
- {name: new chain, system: true, setup: *chain, args: {chain: u, chain_management: true}, state: *show}
- {name: flush, system: true, restless: true, setup: *chain, args: {flush: true}, state: *show}
