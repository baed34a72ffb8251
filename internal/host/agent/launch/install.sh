# Follows find.sh: installs the agent in the first folder that can hold and run it, and becomes it.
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

_try_install() { if _install; then _run; else rmdir "$_dir" 2>/dev/null; fi; }

_each _try_install
echo "$_token:nowhere"
exit 1
