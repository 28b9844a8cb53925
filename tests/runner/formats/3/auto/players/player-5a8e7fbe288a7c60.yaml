about:
  run: auto
  game: Tetris on 10×8, drop rules
  board: 10x8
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
  holes: -1.0
  cumulative_wells: -1.0
