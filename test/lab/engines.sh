# shellcheck shell=bash
# Sourced by the benchmarks. An ENGINE is a muster binary, with any flags or MUSTER_*=VALUE after commas (bin/muster,--no-history), or
#   ansible   ansible-core 2.20 at its best: pipelining and ControlPersist
#   mitogen   the same with Mitogen's strategy; MITOGEN names a checkout of github.com/mitogen-hq/mitogen
# LATENCY=MS gives every link that round trip, through the relay in delay.py.
here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
lab=$here/lab
export LAB_NAME=${LAB_NAME:-bench}
inventory=$("$lab" path inventory) reference=$("$lab" path reference)
scratch=$(mktemp -d)
trap '"$lab" down; rm -rf "$scratch"' EXIT
export HOME=$scratch ANSIBLE_PIPELINING=1 ANSIBLE_TIMEOUT=120 MUSTER_ANSIBLE_PYTHON=$reference/python
[[ -z ${LATENCY:-} ]] || export ANSIBLE_SSH_EXTRA_ARGS="-o 'ProxyCommand=/usr/bin/python3 $here/delay.py $((LATENCY / 2)) %h %p'"
# This is `lab run` without the 10 ms that its script takes to start.
as_controller=(nsenter --net="/run/netns/$LAB_NAME")
unset http_proxy https_proxy HTTP_PROXY HTTPS_PROXY

# use_engine ENGINE sets the array `engine` to its playbook command.
use_engine() {
  case $1 in
    ansible) engine=("$reference/ansible-playbook") ;;
    mitogen) engine=(env ANSIBLE_STRATEGY=mitogen_linear "ANSIBLE_STRATEGY_PLUGINS=${MITOGEN:?}/ansible_mitogen/plugins/strategy"
      "$reference/ansible-playbook") ;;
    *)
      local words word
      IFS=, read -ra words <<<"$1"
      engine=("$(realpath "${words[0]}")" playbook)
      for word in "${words[@]:1}"; do
        if [[ $word == MUSTER_*=* ]]; then engine=(env "$word" "${engine[@]}"); else engine+=("$word"); fi
      done ;;
  esac
}

# timed COMMAND... prints seconds and the largest process's MB, and leaves the output in $scratch/log.
timed() {
  local start=$EPOCHREALTIME
  /usr/bin/time -o "$scratch/time" -f %M "$@" </dev/null >"$scratch/log" 2>&1 || { tail -n 20 "$scratch/log" >&2; return 1; }
  awk -v start="$start" -v end="$EPOCHREALTIME" '{ printf "%.3f %d\n", end - start, $1 / 1024 }' "$scratch/time"
}

# median COUNT COMMAND... runs a command that prints a line, and prints the middle one.
median() {
  for _ in $(seq "$1"); do "${@:2}"; done >"$scratch/runs"
  sort -n "$scratch/runs" | sed -n "$((($1 + 1) / 2))p"
}

# one_run ENGINE PLAYBOOK is `timed` on the lab's hosts, with no SSH connection open. The engine may be `floor`.
one_run() {
  ip netns pids "$LAB_NAME" | xargs -r kill 2>/dev/null || true
  if [[ $1 == floor ]]; then
    echo "sed -n 's/.* ansible_host=//p' $inventory | xargs -P 0 -I{} ssh -n -i $("$lab" path dir)/key ${ANSIBLE_SSH_EXTRA_ARGS:-}" \
      "$(sed -n 's/^ansible_ssh_common_args=//p' "$inventory") deploy@{} sudo true" >"$scratch/floor"
    timed "${as_controller[@]}" sh "$scratch/floor"
  else
    use_engine "$1"
    timed "${as_controller[@]}" "${engine[@]}" -i "$inventory" "$2"
  fi
}

# in_turns RUNS PLAYBOOK ENGINE... runs each engine once, then all in turns, and prints each one's median seconds.
in_turns() {
  local runs=$1 playbook=$2 names=("${@:3}") name i
  for name in "${names[@]}"; do one_run "$name" "$playbook" >/dev/null; done
  for _ in $(seq "$runs"); do
    for i in "${!names[@]}"; do one_run "${names[i]}" "$playbook" >>"$scratch/turns-$i"; done
  done
  for i in "${!names[@]}"; do
    printf '%-24s %8s\n' "${names[i]##*/}" "$(sort -n "$scratch/turns-$i" | sed -n "$(((runs + 1) / 2))s/ .*//p")"
  done
}
