- id: firstbell-check
  name: firstbell check
  description: Find Claude Code timeouts and output limits that do not do what they seem to.
  entry: firstbell check
  language: python
  files: (^|/)(\.mcp\.json|\.claude/settings(\.local)?\.json|hooks/hooks\.json)$
