about:
  run: splitting
  game: Tetris on 10×10, drop rules
  name: holes=-4
  is: the top-ranked candidate, not shown to beat the baseline
  verdict: 'Nothing beat the baseline: the leader, ''holes=-4'', scores 3,090 against 6,820 lines per game on fresh seeds, a gain of -3,730 (95% interval -17,600 to +6,410). The baseline cannot be told from the leader; about 130,000 pieces more would settle it.'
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
  holes: -4.0
  cumulative_wells_triangular: -2.22
  hole_depth: -0.81
  rows_with_holes: -9.65
  pattern_diversity: 1.27
