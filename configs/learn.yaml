# yaml-language-server: $schema=schema.json
# Fit tables from nothing, and beat the record holder on 10x10.

seed: 1

problem:
  board: 10x10
  rules: drop
  evaluator: dt10               # the baseline to beat; a fit starts from nothing

measure:
  pieces: 3_200_000

search:
  method: learn
  fits: 2                       # each from its own seed, side by side
  settings:
    hidden_layer: true
    backups: 3_000_000
