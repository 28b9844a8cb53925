# yaml-language-server: $schema=schema.json
# Find the preset tables-10x10.
# One long fit, then a short race against the record holder. records/ has the full measurement.

seed: 1

problem:
  board: 10x10
  rules: drop
  evaluator: dt10

measure:
  pieces: 1_600_000

search:
  method: learn
  fits: 1
  settings:
    backups: 80_000_000
    first_rate: 0.1
    last_rate: 0.001
