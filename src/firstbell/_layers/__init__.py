"""What stands behind the host: proxies, clusters and database drivers. It is only predicted."""
