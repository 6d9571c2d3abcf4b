"""Hosts and SDKs that were read about and never run, as one table."""
