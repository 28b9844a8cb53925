# yaml-language-server: $schema=schema.json
# Find the preset tables-10x20-v2.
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
    hidden_layer: true
    backups: 90_000_000
    first_rate: 0.1
    last_rate: 0.001
    tilt: 1
    discount: 0.012             # a far horizon, to fear traps that last hundreds of pieces
    layer_from: 0               # as for the preset. Delete this for any other fit, which it may ruin
