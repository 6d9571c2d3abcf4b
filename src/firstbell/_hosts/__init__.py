"""The programs that make tool calls. Each has a folder; the rest of firstbell sees only `Host`."""
