# yaml-language-server: $schema=schema.json
# For a cluster: race 8,192 settings of Tengstrand's evaluator.
# It has work for a thousand cores. Launch it as docs/cluster.md says; --dry-run estimates the time.

seed: 1

problem:
  board: 10x20
  evaluator: tengstrand-1.4.1

measure:
  metric: lines_per_game
  estimator: splitting
  block_pieces: 5_000_000         # longer than the default: fewer rows for the driver to handle
  pieces: 2_560_000_000           # 512 blocks, for the sets that stay in the race
  confirm_pieces: 5_000_000_000   # the most; a clear gain is proven with far less

search:
  method: sobol
  population: 8192
  parameters:
    altitude: {min: 1, max: 2.4}
    area_width_1: {min: 3.5, max: 7}
    area_width_2: {min: 1.5, max: 3.5}
    area_width_corner: {min: 2, max: 4}
    hollow_1: {min: 0.25, max: 0.65}
    height_decay: {min: 0.7, max: 0.9}
