# yaml-language-server: $schema=schema.json
# Find weights for the nine DT features from nothing, by cross-entropy.
# Scherrer et al. (2015) report 3,000 lines per game for this method on this board.

seed: 1

problem:
  board: 10x10
  rules: drop
  evaluator: linear             # every weight starts at 0

measure:
  estimator: count
  block_pieces: 25_000
  pieces: 200_000               # the most that a sample plays, once noise dominates
  confirm_pieces: 10_000_000
  precision: 10%                # without it, the test stops as soon as the gain is clear

search:
  method: cross_entropy
  population: 100
  generations: 16
  parameters:
    - landing_height
    - eroded_cells
    - row_transitions
    - column_transitions
    - holes
    - cumulative_wells_triangular
    - hole_depth
    - rows_with_holes
    - pattern_diversity
