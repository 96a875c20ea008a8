- id: tdfc-check
  name: tdfc check
  description: Check tracepoint definitions with the tdfc on PATH.
  # A released copy of a module is for --against, and would be a duplicate.
  entry: tdfc check --exclude=releases --exclude=released
  language: system
  files: (?i)\.tdf$
  # Some checks compare modules, so they must all reach one run.
  require_serial: true
