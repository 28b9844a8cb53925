# yaml-language-server: $schema=schema.json
# Find better weights for Tengstrand's evaluator, on the real 10x20 board.
# First his own sweep varies one parameter at a time, and each set plays millions of pieces. Then
# a critic tunes every entry from its leader, and the result meets the preset on fresh seeds.

seed: 1

problem:
  board: 10x20                  # width x height
  rules: analyzer               # or atari, basic, drop, drop-clear-first
  evaluator: tengstrand-1.4.1   # a preset, the best.yaml of an earlier run, or my_file.py:evaluate
  weights: {}                   # changes to the preset; together they are the candidate "baseline"

measure:
  metric: lines_per_game
  estimator: splitting          # this player loses once in ten million pieces: too rarely to count
  pieces: 4_000_000             # the most that one set plays

search:
  method: one_at_a_time
  parameters:
    altitude: [0.7, 1, 1.4, 1.8, 2.2]             # how much more a fault costs near the top
    area_width_1: [2.5, 3.5, 4.978, 7, 10]        # the cost of a shaft that is one column wide
    hollow_1: {min: 0.1, max: 0.82, count: 5}     # the discount for a cover that is nearly full
    height_decay: [0.6, 0.7, 0.81, 0.9]           # how quickly the cost of height fades downwards
  then:
    method: auto
    parameters:                 # ** names every entry that the board uses, listed or not
      height_**:
      hollow_**:
      area_**:
      level_height_**:
      altitude:
      dead_factor: {min: 20}    # being dead must stay worse than any board, as equities grow
