about:
  run: hidden-layer
  game: Tetris on 6×6, drop rules
  board: 6x6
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
