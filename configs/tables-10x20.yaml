# yaml-language-server: $schema=schema.json
# Find the preset tables-10x20.
# One long fit, then a short race against the record holder. records/ has the full measurement.

seed: 1

problem:
  board: 10x20
  rules: drop
  evaluator: dt20

measure:
  pieces: 3_200_000

search:
  method: learn
  fits: 1
  settings:
    backups: 80_000_000
    last_rate: 0.002
