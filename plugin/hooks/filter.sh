#!/bin/sh
# filter.sh EVENT [OPTIONS]: hand an event to `firstbell hook` only if a bell may have rung, so that
# an ordinary call does not pay for starting Python. It always exits 0.
kind=$1
shift
event=$(cat)

may_have_rung() {
  case $kind in
  SessionStart) return 0 ;;
  UserPromptSubmit)
    case $event in *task-notification*killed* | *task-notification*"Task failed"*) return 0 ;; esac
    ;;
  PostToolUse)
    case $event in
    *timedOutAfterMs* | *persistedOutputPath* | *"is still running after"* | *"Error: result ("*) return 0 ;;
    *mcp__*) [ ${#event} -gt 50000 ] && return 0 ;;
    esac
    ;;
  PostToolUseFailure)
    case $event in *mcp__* | *"timed out after"* | *" truncated]"* | *"Command killed"*) return 0 ;; esac
    # A small window cuts an output and leaves no mark.
    [ -n "${BASH_MAX_OUTPUT_LENGTH:-}" ] && return 0
    ;;
  esac
  return 1
}

may_have_rung || exit 0
PATH=$PATH:$HOME/.local/bin
if answer=$(printf %s "$event" | firstbell hook "$@" 2>/dev/null); then
  printf %s "$answer"
elif [ "$kind" = SessionStart ]; then
  echo '{"systemMessage": "firstbell: the plugin is idle, because the firstbell command is missing or too old. Its README says how to install it."}'
fi
exit 0
