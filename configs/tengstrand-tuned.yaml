# yaml-language-server: $schema=schema.json
# Find the preset tengstrand-tuned.
# The start is what optimise.yaml finds in 400 generations, with more of each table freed.
# This run polishes it on longer blocks. records/ has the measurement against 1.4.1.

seed: 1

problem:
  board: 10x20
  evaluator: tengstrand-1.4.1
  weights: {
    height_0: 3.52, height_1: 4.47, height_2: 3.32, height_3: 2.21, height_4: 1.32, height_5: 0.3,
    height_6: 0.05, height_7: 0, height_8: -0.15, height_9: -0.1, height_10: -0.08,
    height_11: -0.05, height_12: -0.03, height_decay: 0.6,
    hollow_1: 0.437, hollow_2: 0.499, hollow_3: 0.494, hollow_4: 0.43, hollow_5: 0.296,
    hollow_6: 0.241, hollow_7: 0.15, hollow_8: 0.2, hollow_9: 0.2, hollow_decay: 0.633,
    area_width_1: 4.99, area_width_2: 1.93, area_width_3: 2.47, area_width_4: 1.63,
    area_width_5: 1.74, area_width_6: 1.16, area_width_7: 1.07, area_width_8: 0.654,
    area_width_9: 0.899, area_width_corner: 2.33,
    area_height_1: 0.397, area_height_2: 1.06, area_height_3: 1.87, area_height_4: 2.79,
    area_height_5: 4.05, area_height_6: 5.54, area_height_7: 6.54, area_height_8: 8.64,
    area_height_step: 0.632,
    level_height_1: 0.276, level_height_2: 0.858, level_height_3: 1.74, level_height_4: 2.9,
    level_height_5: 4.31, level_height_6: 5.59,
    altitude: 4.45, dead_factor: 16,
  }

measure:
  estimator: splitting
  warm_up: 400                  # short, for speed: scores here come out too high
  block_pieces: 128_000
  pieces: 128_000
  confirm_pieces: 25_600_000

search:
  method: mirrored
  population: 48
  generations: 400
  step: 1.5
  shaping: 40
  rate: 2
  averaging: 0.6
  parameters: [height_*, hollow_*, area_*, level_height_*, altitude]
