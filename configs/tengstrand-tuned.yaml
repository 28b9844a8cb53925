# yaml-language-server: $schema=schema.json
# Find the preset tengstrand-tuned.
# It starts from the result of a short run like optimise.yaml, and frees more of each table.

seed: 1

problem:
  board: 10x20
  evaluator: tengstrand-1.4.1
  weights:
    height_0: 5.39
    height_1: 3.85
    height_decay: 0.622
    hollow_1: 0.448
    hollow_2: 0.521
    hollow_decay: 0.767
    area_width_1: 5.19
    area_width_2: 2.11
    area_width_3: 2.78
    area_width_4: 1.89
    area_width_5: 1.85
    area_width_6: 1.38
    area_width_7: 1.3
    area_width_8: 1.01
    area_width_9: 0.749
    area_height_1: 0.392
    area_height_2: 1.04
    area_height_3: 1.88
    area_height_4: 2.75
    area_height_5: 3.91
    area_height_step: 1.19
    level_height_1: 0.282
    level_height_2: 0.867
    level_height_3: 1.73
    level_height_4: 2.97
    altitude: 3.23
    dead_factor: 8
    hollow_3: 0.493
    hollow_4: 0.386
    area_width_corner: 2.13

measure:
  estimator: splitting
  warm_up: 250                  # short, for speed: scores here come out too high
  block_pieces: 80_000
  pieces: 80_000
  confirm_pieces: 8_000_000

search:
  method: mirrored
  population: 48
  generations: 300
  rate: 2
  averaging: 0.35
  parameters:
    - height_*
    - hollow_*
    - area_*
    - level_height_*
    - altitude
    - height_2
    - height_3
    - height_4
    - height_5
    - height_6
    - height_7
    - height_8
    - hollow_5
    - hollow_6
    - hollow_7
    - hollow_8
    - hollow_9
    - area_height_6
    - area_height_7
    - area_height_8
    - level_height_5
    - level_height_6
