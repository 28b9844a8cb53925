# yaml-language-server: $schema=schema.json
# Double the score of Tengstrand's 1.4.1, by tuning all its parameters.
# Each sample plays short blocks of splitting on the real board. They are noisy, but the mirrored
# strategy needs only the slope that many pairs of them show.

seed: 1

problem:
  board: 10x20
  evaluator: tengstrand-1.4.1

measure:
  estimator: splitting
  block_pieces: 80_000
  pieces: 80_000
  confirm_pieces: 25_600_000

search:
  method: mirrored
  population: 48
  generations: 100
  parameters:                   # a pattern names every entry that the preset lists
    height_*:
    hollow_*:
    area_*:
    level_height_*:
    altitude:
    dead_factor: {min: 4}       # being dead must stay worse than any board, as equities grow
