about:
  run: mirrored
  game: Tetris on 10×12, drop rules
evaluator: linear
rules: drop
sliding: false
turning: anticlockwise
known_pieces: 1
depth: 1
before_clearing: false
weights:
  landing_height: -2.18
  eroded_cells: 2.42
  row_transitions: -2.17
  column_transitions: -3.31
  holes: 0.95
  cumulative_wells_triangular: -2.22
  hole_depth: -0.81
  rows_with_holes: -9.65
  pattern_diversity: 1.27
