"""Bounded reads, positions in JSON, and atomic writes."""
