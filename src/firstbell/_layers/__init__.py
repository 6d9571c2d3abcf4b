"""The programs whose timers a call runs under. Each has its own folder."""
