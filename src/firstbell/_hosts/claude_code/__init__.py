"""Claude Code's settings, timers and limits, and firstbell's own column of the same rules."""
