#!/bin/sh
# Written by firstbell @VERSION@; `firstbell plugin uninstall` removes it.
# filter.sh EVENT: hand an event to `firstbell hook` only if it may tell of a cut, so that an
# ordinary call does not pay for starting Python. It always exits 0, and writes nothing to stderr.
exec 2>/dev/null
kind=$1
event=$(cat)
notes=@NOTES@
start=$(printf %.4096s "$event")

# field NAME: set $value to one of the event's first fields, or to nothing.
field() {
  value=${start#*\"$1\":}
  value=${value#*\"}
  value=${value%%\"*}
  case $start in *\"$1\":*) ;; *) value= ;; esac
}

field session_id
case $value in "" | *[!A-Za-z0-9-]*) session=unnamed ;; *) session=$value ;; esac

event_has_a_sign() {
  for sign in @SIGNS@; do
    case $event in *"$sign"*) return 0 ;; esac
  done
  return 1
}

# Some limits apply after the hook. `firstbell hook` notes the size that is under all of them.
output_may_be_cut() {
  read -r safe <"$notes/$session.safe" || safe=10000
  [ ${#event} -gt "$safe" ] || return 1
  until=@SIZE_UNTIL@
  case $(printf "%.${safe}s" "$event") in *"$until"*) [ -z "$until" ] ;; esac
}

# Only what has been added to the record since the last event is searched.
record_has_a_sign() {
  set -- @SIGNS_IN_RECORD@
  field transcript_path
  [ $# -gt 0 ] && [ -f "$value" ] || return 1
  read -r searched <"$notes/$session.searched" || searched=0
  wc -c <"$value" >"$notes/$session.searched"
  tail -c "+$((searched + 1))" "$value" | grep -qF "$@"
}

record_has_a_sign || [ "$kind" = SessionStart ] || event_has_a_sign || output_may_be_cut || exit 0
if answer=$(printf %s "$event" | @COMMAND@); then
  printf %s "$answer"
elif [ "$kind" = SessionStart ]; then
  echo '{"systemMessage": "firstbell: the plugin is idle, because firstbell has been moved or removed. `firstbell plugin install` mends that."}'
fi
exit 0
