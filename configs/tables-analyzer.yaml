# yaml-language-server: $schema=schema.json
# Find the preset tables-analyzer.
# One long fit, then a short race against the record holder. records/ has the full measurement.

seed: 1

problem:
  board: 10x20
  rules: analyzer
  evaluator: tengstrand-1.4.1

measure:
  pieces: 3_200_000

search:
  method: learn
  fits: 1
  settings:
    backups: 50_000_000
    last_rate: 0.002
