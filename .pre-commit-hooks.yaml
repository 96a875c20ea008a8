- id: tdfc-check
  name: tdfc check
  description: Check tracepoint definitions with the tdfc on PATH.
  entry: tdfc check
  language: system
  files: (?i)\.tdf$
  # Some checks compare modules, so they must all reach one run.
  require_serial: true
