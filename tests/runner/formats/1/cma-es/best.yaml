about:
  run: cma-es
  game: Tetris on 10×8, drop rules
  name: baseline
  is: 'the baseline: nothing beat it'
  verdict: 'Nothing beat the baseline: the leader, ''tuned'', scores 493 against 660 lines per game on fresh seeds, a gain of -167 (95% interval -1,330 to +589). The baseline cannot be told from the leader; about 680,000 pieces more would settle it.'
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
