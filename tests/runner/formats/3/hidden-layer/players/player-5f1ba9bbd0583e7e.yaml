about:
  run: hidden-layer
  game: Tetris on 6×6, drop rules
  board: 6x6
evaluator: tables
rules: drop
sliding: false
turning: anticlockwise
known_pieces: 1
depth: 1
board: 6x6
weights: {}
arrays: player-5f1ba9bbd0583e7e.npz
