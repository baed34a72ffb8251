# Becomes the agent, if a private folder holds it. A hit costs one fork. The caller sets:
#   _token      what starts each line that the caller should hear
#   _build      the hash that names the agent
#   _mode       cached, fresh (trust no copy) or transient (leave nothing behind)
#   _unread     how many bytes of the input were meant for the shell, for the agent to skip
# The lines are joined, and pass in single quotes through any login shell. So each command ends in a semicolon,
# there is no single quote or backslash, and a space follows each exclamation mark.
_system=$(uname -sm);

_private() { [ -O "$1" ] && [ ! -h "$1" ]; };

# An agent is given the stamp's time when it is installed, so any later write shows.
_intact() {
  [ -f "$_agent" ] && [ -x "$_agent" ] && _private "$_agent" && [ -f "$_dir/stamp" ] &&
    [ ! "$_agent" -nt "$_dir/stamp" ] && [ ! "$_agent" -ot "$_dir/stamp" ];
};

_run() {
  echo "$_token:start";
  exec "$_agent" --muster-agent serve "$_token" "$_build" "$_mode" "$_unread";
};

_choose() { _dir=$1 _agent=$1/agent-$_build-${_system##* }; };

# Calls $1 for each folder that may hold the agent.
_each() {
  [ "$_mode" = transient ] && _owner=$_token || { [ -O "$HOME" ] && _choose "$HOME/.ansible/muster" && "$1"; };
  _owner=${_owner:-$(id -u)};
  for _base in /var/tmp /tmp /dev/shm; do _choose "$_base/muster-$_owner" && "$1"; done;
};

_try_cached() { _private "$_dir" && _intact && _run; };

_owner=;
[ "$_mode" = cached ] && _each _try_cached;
