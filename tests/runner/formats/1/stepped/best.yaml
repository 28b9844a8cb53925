about:
  run: stepped
  game: Tetris on 10×8, drop rules
  name: baseline
  is: 'the baseline: nothing beat it'
  verdict: Nothing beat the baseline, which on fresh seeds scores 24.7 filled cells (95% interval 24.1 to 25.3). 'holes=-3.5', 'holes=-4.5', 'holes=-3' and 1 other cannot be told from the leader; about 1.60 million pieces more would settle it.
evaluator: linear
rules: drop
sliding: false
turning: anticlockwise
known_pieces: 1
depth: 1
before_clearing: false
weights:
  landing_height: -1.0
  eroded_cells: 1.0
  row_transitions: -1.0
  column_transitions: -1.0
  holes: -4.0
  cumulative_wells: -1.0
