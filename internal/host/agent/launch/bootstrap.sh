# Finds the agent in a private folder, or installs it there, and becomes it. The caller sets:
#   _token      what starts each line that the caller should hear
#   _build      the hash that names the agent
#   _mode       cached, fresh (trust no copy) or transient (leave nothing behind)
# A hit costs one fork. The caller wraps this in braces, so the shell has read all of it before data follows.
_system=$(uname -sm)

_private() { [ -O "$1" ] && [ ! -h "$1" ]; }

# An agent is given the stamp's time when it is installed, so any later write shows.
_intact() {
  [ -f "$_agent" ] && [ -x "$_agent" ] && _private "$_agent" && [ -f "$_dir/stamp" ] &&
    [ ! "$_agent" -nt "$_dir/stamp" ] && [ ! "$_agent" -ot "$_dir/stamp" ]
}

_receive() {
  while read -r _size && [ "$_size" != 0 ]; do
    head -c "$_size" && echo "$_token:more" >&3 || exit
  done
}

_install() (
  umask 077
  _new=$_agent.$_token
  trap 'rm -f "$_new"' EXIT
  trap 'exit 1' HUP INT PIPE TERM
  mkdir -p "$_dir" && _private "$_dir" && true >"$_new" && chmod 700 "$_dir" "$_new" || exit
  [ -x "$_new" ] || { echo "$_dir: programs may not run here" >&2; exit 1; }
  head -c 1 "$_new" && cat "$_new" || exit
  _takes=plain
  command -v gzip >/dev/null && _takes=gzip
  echo "$_token:need $_takes $_system"
  read -r _sum _form || exit
  _unpack=cat
  [ "$_form" = gzip ] && _unpack='gzip -dc'
  # The upload is read to its end even when the disk is full, to keep the next attempt in step.
  { _receive | { $_unpack >"$_new" || cat >/dev/null; }; } 3>&1
  "$_new" --muster-agent check "$_sum" </dev/null >&2 &&
    TZ=UTC0 touch -t 200001010000 "$_new" "$_dir/stamp" && mv -f "$_new" "$_agent" || exit
  find "$_dir" -name 'agent-*' -ctime +30 -exec rm -f {} + 2>/dev/null
  exit 0
)

_run() {
  echo "$_token:start"
  exec "$_agent" --muster-agent serve "$_token" "$_build" "$_mode"
}

_choose() {
  _dir=$1
  _agent=$1/agent-$_build-${_system##* }
}

# Calls $1 for each folder that may hold the agent.
_each() {
  if [ "$_mode" != transient ] && [ -O "$HOME" ]; then
    _choose "$HOME/.ansible/muster" && "$1"
  fi
  [ "$_mode" = transient ] && _owner=$_token
  _owner=${_owner:-$(id -u)}
  for _base in /var/tmp /tmp /dev/shm; do
    _choose "$_base/muster-$_owner" && "$1"
  done
}

_try_cached() { _private "$_dir" && _intact && _run; }
_try_install() { if _install; then _run; else rmdir "$_dir" 2>/dev/null; fi; }

_owner=
[ "$_mode" = cached ] && _each _try_cached
_each _try_install
echo "$_token:nowhere"
exit 1
