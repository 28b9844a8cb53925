# DT-20 of Gabillon, Ghavamzadeh and Scherrer (2013), found on a board of 10×20.
evaluator: linear
rules: drop
weights:
  landing_height: -2.68
  eroded_cells: 1.38
  row_transitions: -2.41
  column_transitions: -6.32
  holes: 2.03
  cumulative_wells_triangular: -2.71
  hole_depth: -0.43
  rows_with_holes: -9.48
  pattern_diversity: 0.89
