# yaml-language-server: $schema=schema.json
# A sweep that takes seconds: Tengstrand's evaluator of 2011, on a board half as high as his.
# It made results/example, which results/analysis.ipynb opens.

seed: 1

problem:
  board: 10x10
  evaluator: tengstrand-2011

measure:
  estimator: count      # games on so low a board are short enough to count
  pieces: 800_000
  block_pieces: 50_000

search:
  method: one_at_a_time
  parameters:
    altitude: [0.5, 1, 2, 3, 5, 8]
    area_width_1: [2, 3, 4.25, 6, 8]
    hollow_1: [0.2, 0.4, 0.553, 0.7, 0.85]
