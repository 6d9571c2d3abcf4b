"""Timers, the race and the output limits: the standard library only, no I/O and no clock."""

VERSION = "0.1.0"
