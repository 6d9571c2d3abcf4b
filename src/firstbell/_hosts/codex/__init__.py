"""Codex CLI: its files, timers, output limits, messages and session records."""
