# yaml-language-server: $schema=schema.json
# Find weights like the preset tengstrand-tuned.
# The start is where 800 generations like optimise.yaml's lead, with more of each table freed.
# This run frees the rest, and averages over many more samples. The preset is its leader.yaml
# under release 0.1.0, whose splitting gave the samples other scores.
# Its short blocks cannot tell that from the start; records/ has the real measurement.

seed: 1

problem:
  board: 10x20
  evaluator: tengstrand-1.4.1
  weights: {
    height_0: 5.5, height_1: 6.2, height_2: 5.8, height_3: 1.8, height_4: 1.3, height_5: 0.36,
    height_6: 0.15, height_7: -0.2, height_8: -0.25, height_9: -0.2, height_10: -0.25,
    height_11: -0.15, height_12: -0.2, height_13: -0.1, height_14: -0.04, height_15: -0.02,
    height_16: 0, height_17: 0, height_18: 0, height_19: 0, height_20: 0,
    hollow_1: 0.455, hollow_2: 0.514, hollow_3: 0.507, hollow_4: 0.41, hollow_5: 0.35,
    hollow_6: 0.266, hollow_7: 0.1, hollow_8: 0.2, hollow_9: 0.2,
    area_width_1: 4.8, area_width_2: 1.92, area_width_3: 2.35, area_width_4: 1.5,
    area_width_5: 1.7, area_width_6: 1.16, area_width_7: 0.96, area_width_8: 0.69,
    area_width_9: 0.67, area_width_corner: 2,
    area_height_1: 0.408, area_height_2: 1.055, area_height_3: 1.89, area_height_4: 2.8,
    area_height_5: 4, area_height_6: 5.6, area_height_7: 7, area_height_8: 9,
    area_height_step: 1,
    level_height_1: 0.255, level_height_2: 0.858, level_height_3: 1.76, level_height_4: 2.83,
    level_height_5: 4.5, level_height_6: 5.8,
    altitude: 5.5, dead_factor: 24,
  }

measure:
  estimator: splitting
  warm_up: 400
  block_pieces: 128_000
  pieces: 128_000
  confirm_pieces: 51_200_000

search:
  method: mirrored
  population: 96
  generations: 640
  step: 2
  shaping: 50
  rate: 3
  averaging: 0.6
  parameters:
    height_*:
    hollow_*:
    area_*:
    level_height_*:
    altitude:
    # Shaping sees few boards that use these, so they get steps of their own.
    hollow_7: {step: 0.1}
    hollow_8: {step: 0.15}
    hollow_9: {step: 0.15}
    area_height_6: {step: 0.5}
    area_height_7: {step: 0.7}
    area_height_8: {step: 1}
    level_height_5: {step: 0.45}
    level_height_6: {step: 0.6}
