"""Proxies that are known only by their messages. Their configuration is not read."""
