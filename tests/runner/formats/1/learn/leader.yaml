about:
  run: learn
  game: Tetris on 10×8, drop rules
  name: baseline
  is: the top-ranked candidate, not shown to beat the baseline
  verdict: Nothing beat the baseline, which on fresh seeds scores 493 lines per game (95% interval 250 to 1,140). 'fit-1' cannot be told from the leader; about 85,000 pieces more would settle it.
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
