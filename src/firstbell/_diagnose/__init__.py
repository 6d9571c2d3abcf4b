"""Explains calls, settings and past incidents. Nothing here executes or contacts anything."""
