about:
  run: mirrored
  game: Tetris on 10×12, drop rules
  name: baseline
  is: 'the baseline: nothing beat it'
  verdict: 'Nothing beat the baseline: the leader, ''tuned'', scores 24,900 against 24,800 lines per game on fresh seeds, a gain of 167 (95% interval -36,700 to +37,000). The baseline cannot be told from the leader; about 6.20 billion pieces more would settle it.'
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
