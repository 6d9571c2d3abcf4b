"""The parts of tools/measure.py."""
