about:
  run: auto
  game: Tetris on 10×8, drop rules
  name: tuned
  is: the top-ranked candidate
  verdict: '''tuned'' beats the baseline: 286 against 91.5 lines per game on fresh seeds, a gain of 195 (95% interval +97.1 to +360). ''tuned'' meets the limits: filled cells is 24.8 (24.0 to 25.6), and must be at most 30.'
  board: 10x8
evaluator: linear
rules: drop
sliding: false
turning: anticlockwise
known_pieces: 1
depth: 1
before_clearing: false
weights:
  landing_height: -0.591645
  eroded_cells: 1.0
  row_transitions: -1.0
  column_transitions: -1.0
  holes: -2.40522
  cumulative_wells: -1.0
