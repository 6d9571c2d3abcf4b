- id: firstbell-check
  name: firstbell check
  description: Find coding agents' timeouts and output limits that do not do what they seem to.
  entry: firstbell check
  language: python
  files: (^|/)(\.mcp\.json|\.claude/settings(\.local)?\.json|hooks/hooks\.json|\.codex/config\.toml|\.gemini/settings\.json|opencode\.jsonc?)$
